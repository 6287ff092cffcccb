/* A dense layer, backward: the delta of the layer below, and the gradient of the weights. */
#ifndef TNN_BACKWARD_H
#define TNN_BACKWARD_H

#include "kernels/dense/workspace.h"
#include "kernels/matmul/dots.h"
#include "kernels/matmul/sparse.h"

/* The gradient takes a wide layer's inputs this many at a time, so that they stay in the cache. */
enum { INPUT_BLOCK = 48 };

/* How a delta passes back through the activation of the layer `below`, which may be NULL. */
INLINE Epilogue backward_epilogue(const Layer *below, const float **gate) {
    *gate = NULL;
    if (!below || (!below->slope && below->activation != TNN_RELU)) return KEEP;
    *gate = below->slope ? below->slope : below->out;
    return below->slope ? GATE_SCALE : GATE_SIGN;
}

/* Carries layer->delta back to `to`: through the weights, then the activation of the layer
 * `below`, if there is one. */
INLINE void dense_backward(Workspace *work, const Layer *layer, const Layer *below,
                           const float *parameters, size_t rows, float *to) {
    size_t stride = work->stride;
    const float *weights = parameters + layer->offset, *gate;
    Epilogue epilogue = backward_epilogue(below, &gate);
    if (stride == 1) {
        dot_products(&(Dots){.a = layer->delta, .b = weights, .c = to, .stride = layer->outputs,
                             .length = layer->outputs, .c_step = 1},
                     1, layer->inputs);
        for (size_t at = 0; gate && at < layer->inputs; at += LANES)
            vec_store(to + at, apply_epilogue(epilogue, vec_load(to + at), gate + at));
        return;
    }
    Product p = {.a = weights, .a_row = layer->outputs, .a_step = 1, .b = layer->delta,
                 .b_row = stride, .c = to, .c_row = stride, .depth = layer->outputs,
                 .epilogue = epilogue, .gate = gate, .prefetch = &work->prefetch};
    if (multiply_paired(work, &p, layer->inputs, rows, p.depth)) return;
    if (!multiply_sparse(&p, &work->sparse, layer->inputs, rows)) multiply(&p, layer->inputs, rows);
}

/* The sum runs over rows, so tiles need the delta with its neurons across the lanes. */
INLINE void tile_gradient(const Workspace *work, Product *p, size_t inputs, size_t outputs) {
    if (p->b_row > 1) { /* a single row's neurons are across the lanes already */
        size_t width = p->c_row % (4 * TNN_MAX_LANES) ? p->c_row : p->c_row + TNN_MAX_LANES;
        transpose(p->b, p->b_row, outputs, p->depth, work->spare, width);
        p->b = work->spare;
        p->b_row = width;
    }
    if (multiply_paired(work, p, inputs, outputs, p->depth)) return;
    for (size_t count; inputs; inputs -= count) {
        count = inputs < 2 * INPUT_BLOCK ? inputs : INPUT_BLOCK;
        multiply(p, count, outputs);
        p->a += count * p->a_row;
        p->c += count * p->c_row;
        if (p->start) p->start = p->c;
    }
}

/* The gradient for inputs [first, first + count), as dot products over the rows. */
INLINE void dot_gradient(Workspace *work, const Layer *layer, size_t first, size_t count,
                         size_t rows, float *gradient, bool add) {
    size_t width = layer->gradient_stride, stride = work->stride;
    const float *in = layer->in + first * stride;
    Dots d = {.a = in, .b = layer->delta, .c = gradient + first * width, .stride = stride,
              .length = rows, .c_row = width, .c_step = 1, .add = add, .prefetch = &work->prefetch};
    if (layer->outputs >= 4) {
        dot_products(&d, count, layer->outputs);
        return;
    }
    d.a = layer->delta, d.b = in, d.c_row = 1, d.c_step = width; /* B is taken in fours */
    dot_products(&d, layer->outputs, count);
}

/* Swaps the sides of a first layer's product if its inputs have more zeros than its delta, as
 * one-hot columns do. False if that would be no quicker. */
INLINE bool skip_zero_inputs(const Workspace *work, const Layer *layer, const Product *p) {
    size_t inputs = layer->inputs, outputs = layer->outputs, rows = p->depth, stride = p->b_row;
    if (layer != work->layer || work->in_rows || !suits_sparse(outputs, inputs, rows, LANES) ||
        share_nonzero(p->a, stride, inputs, rows) > share_nonzero(p->b, stride, outputs, rows))
        return false;
    Product swapped = *p;
    swapped.a = p->b, swapped.b = p->a, swapped.c_transposed = true;
    return multiply_sparse(&swapped, &work->sparse, outputs, inputs + 1);
}

/* The block's share of the gradient: for each weight, input * delta summed over the rows. */
static void dense_gradient(Workspace *work, const Layer *layer, size_t rows, float *gradient,
                           bool add) {
    size_t inputs = layer->inputs, outputs = layer->outputs, stride = work->stride, done = 0;
    const float *in_rows = layer == work->layer ? work->in_rows : NULL;
    gradient += layer->gradient_offset;
    if (!layer->narrow) {
        Product p = {.a = layer->in, .a_row = stride, .a_step = 1, .b = layer->delta,
                     .b_row = stride, .b_transposed = true, .c = gradient,
                     .c_row = layer->gradient_stride, .depth = rows, .start = add ? gradient : NULL,
                     .prefetch = &work->prefetch};
        if (in_rows) p.a = in_rows, p.a_row = 1, p.a_step = inputs;
        /* The input that is always 1 is not among in_rows, nor worth a vector of its own. */
        size_t stored = inputs + !in_rows, in_vectors = inputs % LANES ? stored : inputs;
        /* bfloat16, if it was asked for, goes before the products that skip zeros. */
        bool paired = takes_pairs(work, stored, outputs, rows);
        if (paired) tile_gradient(work, &p, done = stored, outputs);
        else if (skip_zero_inputs(work, layer, &p)) done = stored;
        else if (multiply_sparse(&p, &work->sparse, in_vectors, outputs)) done = in_vectors;
        else if (!layer->dots || in_rows) tile_gradient(work, &p, done = stored, outputs);
    }
    if (done <= inputs) dot_gradient(work, layer, done, inputs + 1 - done, rows, gradient, add);
}

/* Closes up the padding, in place, so that the gradient is laid out as the parameters are. */
static void pack_gradient(const Workspace *work, float *gradient) {
    size_t end = 0;
    for (const Layer *layer = work->layer; layer < work->layer + work->layers; layer++) {
        size_t rows = layer->inputs + 1, length = layer->outputs, stride = layer->gradient_stride;
        end = layer->offset + rows * length;
        if (stride != length || layer->gradient_offset != layer->offset)
            pack_rows(gradient + layer->gradient_offset, stride, rows, length,
                      gradient + layer->offset);
    }
    vec_store(gradient + end, vec_zero());
}

#endif
