#include "trees.h"

#include "platform/common.h"
#include "platform/random.h"

enum {
    BINS = UINT8_MAX + 1,
    DEPTH = 4,
    SAMPLE_ROWS = 3000,   /* that choose a tree's splits */
    TREE_COLUMNS = 20,    /* that a tree may split: those with the best first split */
    TREES_PER_CHOICE = 4, /* of those columns */
};
_Static_assert(TNN_TREE_SPLITS == (1 << DEPTH) - 1, "trees.h miscounts the splits");

#define SHRINKAGE 0.5
#define PRIOR_ROWS 3.0 /* of residual 0, that each leaf starts with */
#define TINY 1e-9

typedef struct { double residual, weight; } Sums; /* over some rows; the residuals are weighted */

/* A row of the sample, with its bins in the columns in use. */
typedef struct {
    Sums sums;
    double square; /* of its residual, weighted */
    uint8_t bins[TREE_COLUMNS];
} Row;

typedef struct { size_t place, bin; double gain; } Split; /* place: among the columns in use */
typedef struct { size_t column; double gain; } Strength;

typedef struct {
    const tnn_boosting *data;
    double *residuals; /* of the output that this tree fits */
    uint32_t *order;   /* of all the rows; the sample comes first */
    size_t sample_rows, column_count;
    size_t columns[TREE_COLUMNS];
    size_t starts[TREE_COLUMNS + 1]; /* of each column's bins in a histogram */
    Row sample[SAMPLE_ROWS];
    uint32_t members[SAMPLE_ROWS], spare[SAMPLE_ROWS]; /* the sample's rows, node after node */
    Sums histograms[DEPTH][TREE_COLUMNS * BINS];
    Split splits[1 << DEPTH]; /* the root is node 1, and node n's children are 2n and 2n + 1 */
    uint32_t tree;
    tnn_span *spans; /* the next one to write */
} Grower;

/* Takes the sample's bins in the columns in use. */
static void load_sample(Grower *self) {
    const tnn_boosting *data = self->data;
    size_t count = self->column_count;
    for (size_t place = 0; place < count; place++)
        self->starts[place + 1] = self->starts[place] + data->last_bins[self->columns[place]] + 1;
    for (uint32_t at = 0; at < self->sample_rows; at++) {
        size_t row = self->order[at];
        double weighted = data->weights[row] * self->residuals[row];
        const uint8_t *bins = data->bins + row * data->columns;
        Row *own = &self->sample[at];
        own->sums = (Sums){weighted, data->weights[row]};
        own->square = weighted * self->residuals[row];
        for (size_t place = 0; place < count; place++)
            own->bins[place] = bins[self->columns[place]];
        self->members[at] = at;
    }
}

static void fill_histogram(const Grower *self, const uint32_t *members, size_t count,
                           Sums *restrict histogram) {
    size_t columns = self->column_count;
    memset(histogram, 0, self->starts[columns] * sizeof *histogram);
    for (size_t at = 0; at < count; at++) {
        const Row *row = &self->sample[members[at]];
        Sums sums = row->sums;
        for (size_t place = 0; place < columns; place++) {
            Sums *bin = histogram + self->starts[place] + row->bins[place];
            *bin = (Sums){bin->residual + sums.residual, bin->weight + sums.weight};
        }
    }
}

typedef struct { double weight, mean, variance; } Node;

static Node describe_node(const Grower *self, const uint32_t *members, size_t count) {
    double weight = TINY, residual = 0, square = 0;
    for (size_t at = 0; at < count; at++) {
        const Row *row = &self->sample[members[at]];
        weight += row->sums.weight;
        residual += row->sums.residual;
        square += row->square;
    }
    double mean = residual / weight;
    return (Node){weight, mean, fmax(square / weight - mean * mean, 0)};
}

/* Adds a bin to the `left` side, and returns the fall in squared error from a split after it. */
INLINE double gain_after(Sums bin, Node node, Sums *left) {
    left->residual += bin.residual;
    left->weight += bin.weight;
    double centred = left->residual - node.mean * left->weight;
    double whole = node.weight + 2 * PRIOR_ROWS, part = left->weight + PRIOR_ROWS;
    return centred * centred * whole / (part * (whole - part));
}

static Split best_split_of(const Grower *self, const Sums *histogram, Node node, size_t place) {
    const Sums *bins = histogram + self->starts[place];
    size_t last = self->starts[place + 1] - self->starts[place] - 1;
    Split best = {place, last, 0};
    Sums left = {0, 0};
    for (size_t bin = 0; bin < last; bin++) {
        double gain = gain_after(bins[bin], node, &left);
        if (gain > best.gain) best = (Split){place, bin, gain};
    }
    return best;
}

/* A column of two values needs no knots, so it has no span. */
static void record_span(Grower *self, const Sums *histogram, Node node, Split best) {
    const Sums *bins = histogram + self->starts[best.place];
    size_t column = self->columns[best.place], last = self->data->last_bins[column];
    double noise = 2 * node.variance;
    if (last < 2 || best.gain <= noise + TINY) return;
    tnn_span span = {self->tree, (uint32_t)column, (uint32_t)best.bin, (uint32_t)best.bin};
    Sums left = {0, 0};
    for (uint32_t bin = 0; bin < last; bin++) {
        if (gain_after(bins[bin], node, &left) < best.gain - noise) continue;
        if (bin < span.first) span.first = bin;
        if (bin > span.last) span.last = bin;
    }
    *self->spans++ = span;
}

/* Puts the rows that go left first, and returns their number. */
static size_t partition(Grower *self, uint32_t *members, size_t count, Split split) {
    size_t left = 0, right = 0;
    for (size_t at = 0; at < count; at++) {
        uint32_t member = members[at];
        bool goes_right = self->sample[member].bins[split.place] > split.bin;
        members[left] = self->spare[right] = member;
        left += !goes_right;
        right += goes_right;
    }
    memcpy(members + left, self->spare, right * sizeof *members);
    return left;
}

/* Splits a node and all those below it. It uses up the node's histogram. */
static void grow(Grower *self, size_t number, size_t depth, uint32_t *members, size_t count,
                 Sums *histogram) {
    Node node = describe_node(self, members, count);
    Split best = best_split_of(self, histogram, node, 0);
    for (size_t place = 1; place < self->column_count; place++) {
        Split split = best_split_of(self, histogram, node, place);
        if (split.gain > best.gain) best = split;
    }
    self->splits[number] = best;
    record_span(self, histogram, node, best);
    if (++depth == DEPTH) return;

    /* Only the smaller child's rows are counted. The other has the rest of its parent's. */
    size_t left = partition(self, members, count, best);
    uint32_t *starts[] = {members, members + left};
    size_t counts[] = {left, count - left}, few = left > count - left, many = !few;
    Sums *counted = self->histograms[depth];
    fill_histogram(self, starts[few], counts[few], counted);
    for (size_t bin = 0; bin < self->starts[self->column_count]; bin++) {
        histogram[bin].residual -= counted[bin].residual;
        histogram[bin].weight -= counted[bin].weight;
    }
    grow(self, 2 * number + few, depth, starts[few], counts[few], counted);
    grow(self, 2 * number + many, depth, starts[many], counts[many], histogram);
}

/* Puts a column in its place among the strongest so far, which stand in falling order. */
static void rank_column(Strength *strongest, Strength entrant) {
    for (size_t rank = 0; rank < TREE_COLUMNS; rank++) {
        if (entrant.gain <= strongest[rank].gain) continue;
        memmove(strongest + rank + 1, strongest + rank, (TREE_COLUMNS - 1 - rank) * sizeof entrant);
        strongest[rank] = entrant;
        return;
    }
}

/* Uses the columns from `first` on, as far as there is room. */
static void use_columns_from(Grower *self, size_t first) {
    self->column_count = smaller(TREE_COLUMNS, self->data->columns - first);
    for (size_t place = 0; place < self->column_count; place++)
        self->columns[place] = first + place;
}

static void use_strongest_columns(Grower *self) {
    Strength strongest[TREE_COLUMNS];
    for (size_t rank = 0; rank < TREE_COLUMNS; rank++) strongest[rank] = (Strength){rank, -1};
    for (size_t first = 0; first < self->data->columns; first += TREE_COLUMNS) {
        use_columns_from(self, first);
        load_sample(self);
        fill_histogram(self, self->members, self->sample_rows, self->histograms[0]);
        Node root = describe_node(self, self->members, self->sample_rows);
        for (size_t place = 0; place < self->column_count; place++) {
            double gain = best_split_of(self, self->histograms[0], root, place).gain;
            rank_column(strongest, (Strength){first + place, gain});
        }
    }
    self->column_count = TREE_COLUMNS;
    for (size_t rank = 0; rank < TREE_COLUMNS; rank++) self->columns[rank] = strongest[rank].column;
}

/* Takes a share of its leaf's mean off the residual of every row, in the sample or not. */
static void subtract_tree(const Grower *self, uint8_t *leaves) {
    const tnn_boosting *data = self->data;
    size_t columns[1 << DEPTH];
    for (size_t node = 1; node < 1 << DEPTH; node++)
        columns[node] = self->columns[self->splits[node].place];
    memset(leaves, 1, data->rows);
    for (size_t depth = 0; depth < DEPTH; depth++) {
        const uint8_t *bins = data->bins;
        for (size_t row = 0; row < data->rows; row++, bins += data->columns) {
            size_t node = leaves[row];
            leaves[row] = (uint8_t)(2 * node + (bins[columns[node]] > self->splits[node].bin));
        }
    }
    Sums sums[2 << DEPTH] = {{0, 0}};
    for (size_t row = 0; row < data->rows; row++) {
        sums[leaves[row]].residual += data->weights[row] * self->residuals[row];
        sums[leaves[row]].weight += data->weights[row];
    }
    double shares[2 << DEPTH];
    for (size_t leaf = 0; leaf < 2 << DEPTH; leaf++)
        shares[leaf] = SHRINKAGE * sums[leaf].residual / (sums[leaf].weight + PRIOR_ROWS);
    for (size_t row = 0; row < data->rows; row++) self->residuals[row] -= shares[leaves[row]];
}

static double sum_of_squares(const tnn_boosting *data, size_t output) {
    const double *residuals = data->residuals + output * data->rows;
    double sum = 0;
    for (size_t row = 0; row < data->rows; row++)
        sum += data->weights[row] * residuals[row] * residuals[row];
    return sum;
}

/* The first steps of a Fisher-Yates shuffle. */
static void draw_sample(Grower *self, uint64_t *random) {
    for (size_t at = 0; at < self->sample_rows; at++) {
        size_t other = at + random_below(random, self->data->rows - at);
        uint32_t row = self->order[other];
        self->order[other] = self->order[at];
        self->order[at] = row;
    }
}

static tnn_status boost(Grower *self, size_t trees, uint64_t random, double *squares,
                        uint8_t *leaves, const tnn_control *control) {
    const tnn_boosting *data = self->data;
    for (uint32_t row = 0; row < data->rows; row++) self->order[row] = row;
    for (size_t output = 0; output < data->outputs; output++)
        squares[output] = sum_of_squares(data, output);
    use_columns_from(self, 0);
    for (self->tree = 0; self->tree < trees; self->tree++) {
        if (interrupted(control)) return TNN_INTERRUPTED;
        size_t worst = 0;
        for (size_t output = 1; output < data->outputs; output++)
            if (squares[output] > squares[worst]) worst = output;
        self->residuals = data->residuals + worst * data->rows;
        if (self->sample_rows < data->rows) draw_sample(self, &random);
        if (data->columns > TREE_COLUMNS && self->tree % TREES_PER_CHOICE == 0)
            use_strongest_columns(self);
        load_sample(self);
        fill_histogram(self, self->members, self->sample_rows, self->histograms[0]);
        grow(self, 1, 0, self->members, self->sample_rows, self->histograms[0]);
        subtract_tree(self, leaves);
        if (data->outputs > 1) squares[worst] = sum_of_squares(data, worst);
    }
    return TNN_OK;
}

tnn_status tnn_boost(const tnn_boosting *data, size_t trees, uint64_t seed, tnn_span *spans,
                     size_t *count, const tnn_control *control) {
    Grower *self = allocate(1, sizeof *self);
    uint32_t *order = allocate(data->rows, sizeof *order);
    uint8_t *leaves = allocate(data->rows, sizeof *leaves);
    double *squares = allocate(data->outputs, sizeof *squares);
    tnn_status status = TNN_NO_MEMORY;
    if (self && order && leaves && squares) {
        self->data = data;
        self->order = order;
        self->sample_rows = smaller(data->rows, SAMPLE_ROWS);
        self->starts[0] = 0;
        self->spans = spans;
        status = boost(self, trees, seed, squares, leaves, control);
        *count = (size_t)(self->spans - spans);
    }
    release(self);
    release(order);
    release(leaves);
    release(squares);
    return status;
}
