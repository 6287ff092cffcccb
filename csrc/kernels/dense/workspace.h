/* The scratch memory in which one thread takes a block of rows through a network.
 *
 * A layer's values are stored neuron by neuron, with the rows across the lanes, so no lane is
 * wasted on a narrow layer and weights need no packing. A workspace for a single row has a stride
 * of 1: the same layout then puts the neurons across the lanes instead. */
#ifndef TNN_WORKSPACE_H
#define TNN_WORKSPACE_H

#include "kernels/matmul/scratch.h"
#include "platform/rows.h"

/* A layer's shape, and where its values are. Its weights are passed to each kernel. */
typedef struct {
    size_t inputs, outputs;
    tnn_activation activation;
    size_t offset; /* of its weights among the parameters */
    /* While blocks are added up, rows of the gradient are padded to whole vectors, unless the
     * layer is narrow. */
    size_t gradient_offset, gradient_stride;
    bool dots;   /* dot products give the gradient sooner than tiles would */
    bool narrow; /* `dots`, with fewer neurons than a vector has lanes */

    float *in, *out; /* (neurons + 1, stride); the last neuron is always 1, for the biases */
    float *slope;    /* (outputs, stride): of the activation, or NULL where it is not needed */
    float *delta;    /* (outputs, stride): d loss / d weighted sum */
} Layer;

typedef struct {
    size_t layers, block_rows;
    size_t stride;        /* floats from one neuron to the next */
    size_t gradient_size; /* floats needed to add up a gradient */
    bool subsets;         /* subsets.h suits the last hidden layer */
    bool hides_nan;       /* a NaN weight may not reach the outputs: a step, or skipped zeros */

    Layer head; /* the last layer, with rows across the lanes even for a single row */
    size_t head_stride;
    float *targets;     /* as head.out */
    float *row_weights; /* 0 in spare lanes */
    float *spare;       /* room for a transposed delta, or for the inputs' delta */
    /* A first layer with many inputs for each neuron would spend longer on transposing its rows
     * than on the product. It has `row_sums`, and reads `in_rows` unless that is NULL. */
    const float *in_rows; /* (rows, inputs) */
    float *row_sums;      /* (rows, outputs rounded up to whole vectors) */
    /* A first layer that is a table (lookup.h) has `row_sums` too, and an input for each entry. */
    const tnn_lookup *lookup;
    uint32_t *entries; /* (categories + curves, stride): the numbers of those that each row uses */
    PairedProduct *bfloat16; /* NULL for float32 */
    float *paired;           /* its scratch: PAIRED_FLOATS */
    Prefetch prefetch;
    Sparse sparse;
    Layer layer[];
} Workspace;

/* Whether bfloat16 was asked for, and saves a product more than packing its pairs costs. */
static inline bool takes_pairs(const Workspace *work, size_t rows, size_t columns, size_t depth) {
    enum { LEAST_SIDE = 24 };
    return work->bfloat16 && smaller(depth, smaller(rows, columns)) >= LEAST_SIDE;
}

/* False if it leaves the product to float32. */
static inline bool multiply_paired(const Workspace *work, const struct Product *p, size_t rows,
                                   size_t columns, size_t depth) {
    if (!takes_pairs(work, rows, columns, depth)) return false;
    work->bfloat16(p, rows, columns, work->paired);
    return true;
}

/* How many values a row gives to the first layer. `lookup` may be NULL. */
static inline size_t input_count(const tnn_network *network, const tnn_lookup *lookup) {
    return lookup ? lookup->plain + lookup->categories + 2 * lookup->curves : network->sizes[0];
}

/* The multiply-adds that take one row forward. */
static inline size_t row_work(const tnn_network *network, const tnn_lookup *lookup) {
    size_t first_weights = network->sizes[0] * network->sizes[1];
    return network->count - first_weights + input_count(network, lookup) * network->sizes[1];
}

/* For up to `rows` rows at a time, or NULL. Free it with release(). */
Workspace *workspace_create(const tnn_network *network, const tnn_lookup *lookup, size_t rows,
                            bool backward, size_t lanes);

#endif
