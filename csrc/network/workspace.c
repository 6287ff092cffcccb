#include "network/workspace.h"

/* Longer blocks repay loading the weights better, as long as their values stay in the cache. */
enum { SHORT_BLOCK = 64, BLOCK = 128, LONG_BLOCK = 256 };
enum { L1_FLOATS = 6 * 1024, L2_FLOATS = 80 * 1024 };
enum { MANY_INPUTS = 96, FEW_OUTPUTS = 32 }; /* a first layer that reads its rows in place */
enum { MANY_NEURONS = FEW_OUTPUTS + 16 };    /* subsets.h cannot read rows in place */
enum { MOST_AHEAD = 4096 /* lines: half of a small L2 cache */ };

/* Deals out floats from one allocation. Without a base it only counts them. */
typedef struct {
    float *base;
    uint64_t used;
} Arena;

INLINE float *take(Arena *arena, size_t neurons, size_t stride) {
    float *start = arena->base ? arena->base + arena->used : NULL;
    arena->used += ((uint64_t)neurons * stride + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS;
    return start;
}

INLINE float *take_with_ones(Arena *arena, size_t neurons, size_t stride) {
    float *values = take(arena, neurons + 1, stride);
    for (size_t i = 0; values && i < stride; i++) values[neurons * stride + i] = 1;
    return values;
}

INLINE void take_backward(Arena *arena, Layer *layer, size_t stride, bool last) {
    tnn_activation activation = layer->activation;
    bool needs_slope = activation != TNN_IDENTITY && activation != TNN_SOFTMAX &&
                       (activation != TNN_RELU || last);
    layer->slope = needs_slope ? take(arena, layer->outputs, stride) : NULL;
    /* back_from_one() writes past the delta, and reads on from `out` and `slope` into it. */
    layer->delta = take(arena, layer->outputs + 4, stride);
}

/* Costs are in multiply-adds. Each dot product ends by adding up its lanes; tiles begin by
 * transposing the delta, and fill whole vectors with neurons. */
INLINE bool suits_dots(size_t inputs, size_t outputs, size_t rows, size_t lanes) {
    enum { ADDING_LANES = 2, TRANSPOSING = 4 };
    uint64_t sums = inputs + 1, vectors = divide_up(rows, lanes);
    uint64_t by_tiles = divide_up(outputs, lanes) * (sums * rows + TRANSPOSING * lanes * vectors);
    return rows > 1 && sums * outputs * (vectors + ADDING_LANES) < by_tiles;
}

/* The tables are repaid when enough neurons share them, and the inputs fill their vectors well. */
INLINE bool suits_subsets(const tnn_network *network, size_t rows, size_t lanes) {
    if (network->layers < 2 || lanes == 1 || rows < lanes) return false;
    size_t k = network->layers - 2;
    return network->sizes[k + 2] == 1 && network->activations[k] == TNN_RELU &&
           network->sizes[k + 1] >= MANY_NEURONS && 2 * network->sizes[k] >= 3 * lanes;
}

/* No side of a product is longer than `longest`. */
INLINE void take_sparse(Arena *arena, Sparse *sparse, size_t longest, size_t lanes) {
    size_t width = smaller(round_up(longest, lanes), SPARSE_WIDEST * lanes);
    size_t tables = SUBSET_ROWS / 4 * SUBSETS * smaller(width, round_up(SUBSET_INPUTS, lanes));
    sparse->panel = take(arena, larger(SPARSE_DEPTH * width, tables), 1);
    sparse->sums = take(arena, smaller(longest, SPARSE_COLUMNS), width);
    void *marks = take(arena, divide_up(longest, SPARSE_DEPTH / 2) * SPARSE_COLUMNS,
                       sizeof(uint64_t) / sizeof(float));
    sparse->marks = marks;
}

/* Fills in `pass`, and `layers` unless that is NULL. */
INLINE void lay_out(Pass *pass, Layer *layers, const tnn_network *network, bool backward,
                    size_t lanes, Arena *arena) {
    size_t stride = pass->stride, rows = pass->block_rows, offset = 0, widest = network->sizes[0];
    float *in = take_with_ones(arena, network->sizes[0], stride);
    Layer *layer = &pass->head;
    size_t results = network->sizes[network->layers];
    pass->gradient_size = 0;
    pass->hides_nan = false;
    for (size_t k = 0; k < network->layers; k++) {
        size_t inputs = network->sizes[k], outputs = network->sizes[k + 1];
        if (layers) layer = layers + k;
        layer->inputs = inputs;
        layer->outputs = outputs;
        layer->activation = network->activations[k];
        pass->hides_nan |= layer->activation == TNN_STEP;
        layer->offset = offset;
        layer->in = in;
        layer->out = in = take_with_ones(arena, outputs, stride);
        layer->in_rows = layer->row_sums = layer->slope = layer->delta = NULL;
        layer->dots = backward && suits_dots(inputs, outputs, rows, lanes);
        layer->narrow = layer->dots && outputs < lanes;
        bool many_each = inputs >= MANY_INPUTS && outputs <= FEW_OUTPUTS;
        if (k == 0 && stride > 1 && many_each && !layer->narrow)
            layer->row_sums = take(arena, rows, round_up(outputs, lanes));
        layer->ahead = &pass->ahead;
        layer->sparse = &pass->sparse;
        offset += (inputs + 1) * outputs;
        widest = larger(widest, outputs);
        if (!backward) continue;
        take_backward(arena, layer, stride, k + 1 == network->layers);
        layer->gradient_stride = layer->narrow ? outputs : round_up(outputs, lanes);
        layer->gradient_offset = pass->gradient_size;
        pass->gradient_size += round_up((inputs + 1) * layer->gradient_stride, lanes);
    }
    pass->gradient_size = round_up(pass->gradient_size, LINE_FLOATS) + LINE_FLOATS;
    if (layers) pass->head = *layer;
    pass->head_stride = stride == 1 ? lanes : stride;
    if (stride == 1) {
        pass->head.out = take(arena, results, lanes);
        if (backward) take_backward(arena, &pass->head, lanes, true);
    }
    pass->targets = take(arena, results, pass->head_stride);
    pass->row_weights = take(arena, 1, pass->head_stride);
    size_t spare = round_up(widest, LINE_FLOATS) + LINE_FLOATS;
    pass->spare = backward ? take(arena, spare, stride) : NULL;
    size_t lines = smaller(rows * ((network->sizes[0] + results) / 8 + 4), MOST_AHEAD);
    void *addresses = take(arena, lines, sizeof(void *) / sizeof(float));
    pass->ahead = (Ahead){addresses, 0, lines, false};
    pass->subsets = backward && suits_subsets(network, rows, lanes);
    bool sparse = pass->subsets || suits_sparse(widest + 1, rows, widest + 1, lanes);
    if (sparse) take_sparse(arena, &pass->sparse, larger(widest + 1, rows), lanes);
    pass->hides_nan |= sparse;
}

static size_t choose_block_rows(const tnn_network *network, size_t rows, bool backward) {
    uint64_t floats = 0;
    for (size_t k = 0; k <= network->layers; k++) floats += (network->sizes[k] + 1) << backward;
    size_t block = floats * LONG_BLOCK <= L1_FLOATS ? LONG_BLOCK
                   : floats * BLOCK <= L2_FLOATS    ? BLOCK
                                                    : SHORT_BLOCK;
    return rows < BLOCK ? rows : smaller(rows, block); /* two would be too short */
}

Pass *pass_create(const tnn_network *network, size_t rows, bool backward, size_t lanes) {
    Pass plan;
    plan.head.outputs = 0;
    plan.head.activation = TNN_IDENTITY;
    plan.block_rows = plan.stride = 1;
    if (rows > 1) {
        plan.block_rows = choose_block_rows(network, rows, backward);
        /* An odd number of cache lines, so that a column of vectors spreads over all cache sets. */
        plan.stride = (divide_up(plan.block_rows, LINE_FLOATS) | 1) * LINE_FLOATS;
    }
    size_t header = round_up(sizeof(Pass) + network->layers * sizeof(Layer), CACHE_LINE);
    Arena arena = {NULL, header / sizeof(float)};
    lay_out(&plan, NULL, network, backward, lanes, &arena);
    Pass *pass = allocate(arena.used, sizeof(float));
    if (!pass) return NULL;
    if (backward) memset(pass, 0, (size_t)arena.used * sizeof(float));
    pass->layers = network->layers;
    pass->block_rows = plan.block_rows;
    pass->stride = plan.stride;
    arena = (Arena){(float *)pass, header / sizeof(float)};
    lay_out(pass, pass->layer, network, backward, lanes, &arena);
    return pass;
}
