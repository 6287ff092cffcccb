#include "kernels/dense/workspace.h"

/* Longer blocks reuse each weight more often, as long as their values stay in the cache. */
enum { SHORT_BLOCK = 64, BLOCK = 128, LONG_BLOCK = 256 };
enum { L1_FLOATS = 6 * 1024, L2_FLOATS = 256 * 1024 };
enum { MANY_INPUTS = 96, FEW_OUTPUTS = 32 }; /* a first layer that reads its rows in place */
enum { MANY_NEURONS = FEW_OUTPUTS + 16 };    /* for subsets.h, which needs gathered rows */
enum { MOST_PREFETCHES = 4096 /* lines: half of a small L2 cache */ };

/* Hands out floats from one allocation. Without a base it only counts them. */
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
    layer->delta = take(arena, layer->outputs, stride);
}

/* Costs are in multiply-adds. Each dot product ends by adding up its lanes; tiles begin by
 * transposing the delta, and fill whole vectors with neurons. */
INLINE bool suits_dots(size_t inputs, size_t outputs, size_t rows, size_t lanes) {
    enum { ADDING_LANES = 2, TRANSPOSING = 4 };
    uint64_t sums = inputs + 1, vectors = divide_up(rows, lanes);
    uint64_t by_tiles = divide_up(outputs, lanes) * (sums * rows + TRANSPOSING * lanes * vectors);
    return rows > 1 && sums * outputs * (vectors + ADDING_LANES) < by_tiles;
}

/* The tables pay off when enough neurons share them, and the inputs fill their vectors well. */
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
    void *marks = take(arena, divide_up(longest, SPARSE_DEPTH) * SPARSE_COLUMNS,
                       sizeof(uint64_t) / sizeof(float));
    sparse->marks = marks;
}

/* Fills in `work`, and `layers` unless that is NULL. */
INLINE void lay_out(Workspace *work, Layer *layers, const tnn_network *network, bool backward,
                    size_t lanes, Arena *arena) {
    const tnn_lookup *lookup = work->lookup;
    size_t stride = work->stride, rows = work->block_rows, offset = 0;
    size_t given = input_count(network, lookup), widest = given;
    /* A single row's entry numbers are read and written as whole vectors. */
    float *in = take_with_ones(arena, given + (lookup && stride == 1 ? lanes : 0), stride);
    void *entries = lookup ? take(arena, given + (stride == 1 ? lanes : 0), stride) : NULL;
    work->entries = entries;
    Layer *layer = &work->head;
    size_t results = network->sizes[network->layers];
    work->gradient_size = 0;
    work->hides_nan = false;
    work->in_rows = work->row_sums = NULL;
    for (size_t k = 0; k < network->layers; k++) {
        size_t inputs = network->sizes[k], outputs = network->sizes[k + 1];
        if (layers) layer = layers + k;
        layer->inputs = inputs;
        layer->outputs = outputs;
        layer->activation = network->activations[k];
        work->hides_nan |= layer->activation == TNN_STEP;
        layer->offset = offset;
        layer->in = in;
        layer->out = in = take_with_ones(arena, outputs, stride);
        layer->slope = layer->delta = NULL;
        bool looks_up = k == 0 && lookup;
        layer->dots = backward && !looks_up && suits_dots(inputs, outputs, rows, lanes);
        layer->narrow = layer->dots && outputs < lanes;
        bool many_each = inputs >= MANY_INPUTS && outputs <= FEW_OUTPUTS;
        if (looks_up || (k == 0 && stride > 1 && many_each && !layer->narrow))
            work->row_sums = take(arena, rows, round_up(outputs, lanes));
        offset += (inputs + 1) * outputs;
        widest = larger(widest, outputs);
        if (!backward) continue;
        take_backward(arena, layer, stride, k + 1 == network->layers);
        layer->gradient_stride = layer->narrow ? outputs : round_up(outputs, lanes);
        layer->gradient_offset = work->gradient_size;
        work->gradient_size += round_up((inputs + 1) * layer->gradient_stride, lanes);
    }
    work->gradient_size = round_up(work->gradient_size, LINE_FLOATS) + LINE_FLOATS;
    if (layers) work->head = *layer;
    work->head_stride = stride == 1 ? lanes : stride;
    if (stride == 1) {
        work->head.out = take(arena, results, lanes);
        if (backward) take_backward(arena, &work->head, lanes, true);
    }
    work->targets = take(arena, results, work->head_stride);
    work->row_weights = take(arena, 1, work->head_stride);
    size_t spare = round_up(widest, LINE_FLOATS) + LINE_FLOATS;
    work->spare = backward ? take(arena, spare, stride) : NULL;
    size_t lines = smaller(rows * ((given + results) / 8 + 4), MOST_PREFETCHES);
    void *addresses = take(arena, lines, sizeof(void *) / sizeof(float));
    work->prefetch = (Prefetch){addresses, 0, lines};
    work->subsets = backward && suits_subsets(network, rows, lanes);
    work->subsets &= !lookup || network->layers > 2;
    bool sparse = work->subsets || suits_sparse(widest + 1, rows, widest + 1, lanes);
    if (sparse) take_sparse(arena, &work->sparse, larger(widest + 1, rows), lanes);
    work->hides_nan |= sparse;
}

static size_t choose_block_rows(const tnn_network *network, const tnn_lookup *lookup, size_t rows,
                                bool backward) {
    uint64_t floats = (input_count(network, lookup) + 1) << backward;
    for (size_t k = 1; k <= network->layers; k++) floats += (network->sizes[k] + 1) << backward;
    size_t block = floats * LONG_BLOCK <= L1_FLOATS ? LONG_BLOCK
                   : floats * BLOCK <= L2_FLOATS    ? BLOCK
                                                    : SHORT_BLOCK;
    return rows < BLOCK ? rows : smaller(rows, block); /* two blocks would be too short */
}

Workspace *workspace_create(const tnn_network *network, const tnn_lookup *lookup, size_t rows,
                            bool backward, size_t lanes) {
    Workspace draft;
    draft.lookup = lookup;
    draft.head.outputs = 0;
    draft.head.activation = TNN_IDENTITY;
    draft.block_rows = draft.stride = 1;
    if (rows > 1) {
        draft.block_rows = choose_block_rows(network, lookup, rows, backward);
        /* An odd number of cache lines, so that a column of vectors spreads over all cache sets. */
        draft.stride = (divide_up(draft.block_rows, LINE_FLOATS) | 1) * LINE_FLOATS;
    }
    size_t header = round_up(sizeof(Workspace) + network->layers * sizeof(Layer), CACHE_LINE);
    Arena arena = {NULL, header / sizeof(float)};
    lay_out(&draft, NULL, network, backward, lanes, &arena);
    Workspace *work = allocate(arena.used, sizeof(float));
    if (!work) return NULL;
    if (backward) memset(work, 0, (size_t)arena.used * sizeof(float));
    work->layers = network->layers;
    work->lookup = lookup;
    work->bfloat16 = NULL;
    work->block_rows = draft.block_rows;
    work->stride = draft.stride;
    arena = (Arena){(float *)work, header / sizeof(float)};
    lay_out(work, work->layer, network, backward, lanes, &arena);
    return work;
}
