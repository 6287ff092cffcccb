/* The scratch memory in which one thread takes a block of rows through a network.
 *
 * A layer's values are stored neuron by neuron, with the rows across the lanes, so no lane is
 * wasted on a narrow layer and weights need no packing. A pass for a lone row has a stride of 1:
 * the same layout then puts the neurons across the lanes instead. */
#ifndef TNN_PASS_H
#define TNN_PASS_H

#include "platform/common.h"

/* Rows first, first + 1, ... of an index or, without one, of the data itself. */
typedef struct {
    const uint32_t *index;
    size_t first, count;
} Rows;

static inline size_t row_at(Rows rows, size_t n) {
    return rows.index ? rows.index[rows.first + n] : rows.first + n;
}

/* Part `part` of `parts`, split on whole vectors. */
static inline Rows rows_share(Rows rows, size_t parts, size_t part, size_t lanes) {
    if (parts == 1) return rows;
    size_t start = share_start(rows.count, parts, part, lanes);
    return (Rows){rows.index, rows.first + start,
                  share_start(rows.count, parts, part + 1, lanes) - start};
}

/* Cache lines to fetch ahead of their use. */
typedef struct {
    const char **lines;
    size_t count, capacity;
    bool shared; /* another core has just written the weights and read the gradient */
} Ahead;

/* The product that skips zeros (sparse.h) works on patches of at most this size. */
enum { SPARSE_WIDEST = 13 /* vectors */, SPARSE_COLUMNS = 128, SPARSE_DEPTH = 64 };
/* subsets.h shares that room. Its tables, for so many rows and inputs, must fit the L1 cache. */
enum { SUBSET_ROWS = 32, SUBSET_INPUTS = 40, SUBSETS = 16 /* of four rows */ };
typedef struct {
    float *panel, *sums;
    uint64_t *marks;
} Sparse;

/* Whether a product is large enough for it to be worth a look at its zeros. */
static inline bool suits_sparse(size_t rows, size_t columns, size_t depth, size_t lanes) {
    if (rows <= lanes || columns < 24 || depth < 24) return false;
    return rows > 4 * lanes || (uint64_t)columns * depth >= 2048; /* a narrow one seldom gains */
}

typedef struct {
    size_t inputs, outputs;
    tnn_activation activation;
    size_t offset;    /* of its weights among the parameters */
    float *in, *out;  /* each ends with a neuron that is always 1, the input of the biases */
    float *slope;     /* of the activation, or NULL where it is not needed */
    float *delta;     /* d loss / d weighted sum */
    /* While blocks are added up, rows of the gradient are padded to whole vectors, unless the
     * layer is narrow. */
    size_t gradient_offset, gradient_stride;
    bool dots;   /* dot products take the gradient sooner than tiles would */
    bool narrow; /* that, and it has fewer neurons than a vector has lanes */
    /* A first layer with many inputs for each neuron would spend longer on turning its rows into
     * lanes than on the product. It has `row_sums`, and reads `in_rows` unless that is NULL. */
    const float *in_rows; /* row after row */
    float *row_sums;      /* the same, padded to whole vectors */
    Ahead *ahead; /* both are the pass's own */
    const Sparse *sparse;
} Layer;

typedef struct {
    size_t layers, block_rows;
    size_t stride;        /* floats from one neuron to the next */
    Layer head;           /* the last layer, with rows across lanes even for a lone row */
    size_t head_stride;
    float *targets;       /* as head.out */
    float *row_weights;   /* 0 in spare lanes */
    float *spare;         /* room for a transposed delta, or for the inputs' delta */
    size_t gradient_size; /* floats needed to add up a gradient */
    bool subsets;         /* subsets.h suits the last hidden layer */
    bool hides_nan;       /* a NaN weight may not reach the outputs: a step, or skipped zeros */
    Ahead ahead;
    Sparse sparse;
    Layer layer[];
} Pass;

/* A pass for up to `rows` rows at a time, or NULL. Free it with release(). */
Pass *pass_create(const tnn_network *network, size_t rows, bool backward, size_t lanes);

#endif
