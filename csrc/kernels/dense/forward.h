/* A dense layer, forward. */
#ifndef TNN_FORWARD_H
#define TNN_FORWARD_H

#include "kernels/dense/lookup.h"
#include "kernels/matmul/sparse.h"

/* A wide layer's inputs are taken this many at a time, to stay in the cache from strip to strip. */
enum { DEPTH_BLOCK = 64 };

/* Loops over a layer's values a vector at a time; `at` is the offset of each. */
#define EACH_VECTOR(at, neurons, rows, stride)                                                     \
    for (size_t single_ = (stride) == 1, start_ = 0;                                               \
         start_ < (single_ ? 1 : (neurons) * (stride)); start_ += (stride))                        \
        for (size_t at = start_; at < start_ + (single_ ? (neurons) : (rows)); at += LANES)

/* The first layer's weighted sums of work->in_rows, into its `out` and work->row_sums. */
static void weigh_rows(Workspace *work, const float *weights, const float *biases, size_t rows) {
    const Layer *layer = work->layer;
    size_t inputs = layer->inputs, outputs = layer->outputs, width = round_up(outputs, LANES);
    float *sums = work->row_sums;
    for (size_t row = 0; row < rows; row++)
        for (size_t at = 0; at < width; at += LANES)
            vec_store(sums + row * width + at, vec_load(biases + at));
    multiply(&(Product){.a = work->in_rows, .a_row = inputs, .a_step = 1, .b = weights,
                        .b_row = outputs, .c = sums, .c_row = width, .depth = inputs,
                        .start = sums, .prefetch = &work->prefetch},
             rows, outputs);
    lay_across_lanes(sums, width, rows, outputs, layer->out, work->stride);
}

/* layer->out = `biases`, unless NULL, plus the weighted inputs, then the epilogue. */
INLINE void weigh_inputs(Workspace *work, const Layer *layer, const float *weights,
                         const float *biases, size_t rows, Epilogue epilogue, const float *gate) {
    size_t depth = layer->inputs, outputs = layer->outputs, stride = work->stride;
    if (stride == 1) {
        multiply(&(Product){.a = layer->in, .a_step = 1, .b = weights, .b_row = outputs,
                            .c = layer->out, .depth = depth, .start = biases, .epilogue = epilogue,
                            .gate = gate, .prefetch = &work->prefetch},
                 1, outputs);
        return;
    }
    Product p = {.a = weights, .a_row = 1, .a_step = outputs, .b = layer->in, .b_row = stride,
                 .c = layer->out, .c_row = stride, .depth = depth, .row_starts = biases,
                 .epilogue = epilogue, .gate = gate, .prefetch = &work->prefetch};
    if (multiply_paired(work, &p, outputs, rows, depth)) return;
    if (multiply_sparse(&p, &work->sparse, outputs, rows)) return;
    for (; depth; depth -= p.depth) {
        bool last = depth < DEPTH_BLOCK * 3 / 2;
        p.depth = last ? depth : DEPTH_BLOCK;
        p.epilogue = last ? epilogue : KEEP;
        multiply(&p, outputs, rows);
        p.a += p.depth * outputs;
        p.b += p.depth * stride;
        p.row_starts = NULL;
        p.start = p.c;
    }
}

/* layer->out = the weighted sums. Returns whether it put them through a ReLU, as `rectify` asks. */
INLINE bool dense_sums(Workspace *work, const Layer *layer, const float *parameters, size_t rows,
                       bool rectify) {
    const float *weights = parameters + layer->offset;
    const float *biases = weights + layer->inputs * layer->outputs;
    if (layer == work->layer && work->lookup) {
        lookup_sums(work, weights, rows, rectify);
        return rectify;
    }
    bool in_place = layer == work->layer && work->in_rows;
    if (in_place) weigh_rows(work, weights, biases, rows);
    else weigh_inputs(work, layer, weights, biases, rows, rectify ? RECTIFY : KEEP, NULL);
    return rectify && !in_place;
}

INLINE void activate_as(tnn_activation activation, const Layer *layer, size_t rows, size_t stride) {
    float *values = layer->out, *slopes = layer->slope;
    size_t neurons = layer->outputs;
    EACH_VECTOR(at, neurons, rows, stride) {
        vec slope;
        vec_store(values + at, activate_with_slope(activation, vec_load(values + at), &slope));
        if (slopes) vec_store(slopes + at, slope);
    }
}

/* Activates layer->out in place. The costly activations get a loop of their own. */
static void dense_activate(const Layer *layer, size_t rows, size_t stride) {
    switch (layer->activation) {
    case TNN_IDENTITY: break;
    case TNN_SIGMOID: activate_as(TNN_SIGMOID, layer, rows, stride); break;
    case TNN_TANH: activate_as(TNN_TANH, layer, rows, stride); break;
    case TNN_SILU: activate_as(TNN_SILU, layer, rows, stride); break;
    default: activate_as(layer->activation, layer, rows, stride);
    }
}

static void dense_forward(Workspace *work, const Layer *layer, const float *parameters,
                          size_t rows) {
    if (!dense_sums(work, layer, parameters, rows, layer->activation == TNN_RELU))
        dense_activate(layer, rows, work->stride);
    if (work->stride == 1) layer->out[layer->outputs] = 1; /* the last vector ran over it */
}

#endif
