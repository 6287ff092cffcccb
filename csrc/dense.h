/* A dense layer: forward, backward, and the gradient of its weights. */
#ifndef TNN_DENSE_H
#define TNN_DENSE_H

#include "gather.h"
#include "multiply.h"
#include "sparse.h"

/* A wide layer's inputs are taken this many at a time, forward and for the gradient, so that they
 * stay in the cache from one strip to the next. */
enum { DEPTH_BLOCK = 64, INPUT_BLOCK = 48 };

/* Loops over a layer's values a vector at a time; `at` is the offset of each. */
#define EACH_VECTOR(at, neurons, rows, stride)                                                     \
    for (size_t lone_ = (stride) == 1, start_ = 0; start_ < (lone_ ? 1 : (neurons) * (stride));    \
         start_ += (stride))                                                                       \
        for (size_t at = start_; at < start_ + (lone_ ? (neurons) : (rows)); at += LANES)

/* layer->out = the weighted sums of layer->in_rows, which are also left in layer->row_sums. */
static void sum_rows(const Layer *layer, const float *weights, size_t rows, size_t stride) {
    size_t inputs = layer->inputs, outputs = layer->outputs, width = round_up(outputs, LANES);
    float *sums = layer->row_sums;
    for (size_t row = 0; row < rows; row++)
        for (size_t at = 0; at < width; at += LANES)
            vec_store(sums + row * width + at, vec_load(weights + inputs * outputs + at));
    multiply(&(Product){.a = layer->in_rows, .a_row = inputs, .a_step = 1, .b = weights,
                        .b_row = outputs, .c = sums, .c_row = width, .depth = inputs,
                        .start = sums, .ahead = layer->ahead},
             rows, outputs);
    for (size_t row = 0; row < rows; row += LANES) {
        const char *starts[LANES];
        point_at_rows(sums, width * sizeof *sums, (Rows){NULL, row, rows - row}, starts);
        transpose_rows(starts, outputs, 1, false, layer->out + row, stride);
    }
}

/* layer->out = the weighted sums, put through a ReLU on the way if `rectify`. */
INLINE void dense_sums(const Layer *layer, const float *parameters, size_t rows, size_t stride,
                       bool rectify) {
    const float *weights = parameters + layer->offset;
    size_t depth = layer->inputs, outputs = layer->outputs;
    const float *biases = weights + depth * outputs;
    Finish finish = rectify ? RECTIFY : KEEP;
    if (stride == 1) {
        multiply(&(Product){.a = layer->in, .a_step = 1, .b = weights, .b_row = outputs,
                            .c = layer->out, .depth = depth, .start = biases, .finish = finish,
                            .ahead = layer->ahead},
                 1, outputs);
        return;
    }
    if (layer->in_rows) {
        sum_rows(layer, weights, rows, stride);
        return;
    }
    Product p = {.a = weights, .a_row = 1, .a_step = outputs, .b = layer->in, .b_row = stride,
                 .c = layer->out, .c_row = stride, .depth = depth, .row_starts = biases,
                 .finish = finish, .ahead = layer->ahead};
    if (multiply_sparse(&p, layer->sparse, outputs, rows)) return;
    for (; depth; depth -= p.depth) {
        bool last = depth < DEPTH_BLOCK * 3 / 2;
        p.depth = last ? depth : DEPTH_BLOCK;
        p.finish = last ? finish : KEEP;
        if (layer->ahead->shared) fetch_now(p.a, p.depth * outputs);
        multiply(&p, outputs, rows);
        p.a += p.depth * outputs;
        p.b += p.depth * stride;
        p.row_starts = NULL;
        p.start = p.c;
    }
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

static void dense_forward(const Layer *layer, const float *parameters, size_t rows, size_t stride) {
    bool rectify = layer->activation == TNN_RELU && !layer->in_rows;
    dense_sums(layer, parameters, rows, stride, rectify);
    if (!rectify) dense_activate(layer, rows, stride);
    if (stride == 1) layer->out[layer->outputs] = 1; /* the last vector ran over it */
}

/* Carries layer->delta back to `to`: through the weights, then the activation of the layer
 * `below`, if there is one. */
INLINE void dense_backward(const Layer *layer, const Layer *below, const float *parameters,
                           size_t rows, size_t stride, float *to) {
    const float *weights = parameters + layer->offset, *gate = NULL;
    Finish finish = KEEP;
    if (below && below->slope) finish = GATE_SCALE, gate = below->slope;
    else if (below && below->activation == TNN_RELU) finish = GATE_SIGN, gate = below->out;
    if (stride == 1) {
        dot_rows(weights, layer->outputs, layer->inputs, layer->delta, layer->outputs, to, 1,
                 false);
        for (size_t at = 0; gate && at < layer->inputs; at += LANES)
            vec_store(to + at, finished(finish, vec_load(to + at), gate + at));
        return;
    }
    Product p = {.a = weights, .a_row = layer->outputs, .a_step = 1, .b = layer->delta,
                 .b_row = stride, .c = to, .c_row = stride, .depth = layer->outputs,
                 .finish = finish, .gate = gate, .ahead = layer->ahead};
    if (!multiply_sparse(&p, layer->sparse, layer->inputs, rows)) multiply(&p, layer->inputs, rows);
}

/* The sum runs over rows, so tiles need the delta with its neurons across the lanes. */
INLINE void tile_gradient(Product *p, size_t inputs, size_t outputs, float *spare) {
    if (p->b_row > 1) { /* a lone row's are there already */
        size_t width = p->c_row % (4 * TNN_MAX_LANES) ? p->c_row : p->c_row + TNN_MAX_LANES;
        transpose(p->b, p->b_row, outputs, p->depth, spare, width);
        p->b = spare;
        p->b_row = width;
    }
    for (size_t count; inputs; inputs -= count) {
        count = inputs < 2 * INPUT_BLOCK ? inputs : INPUT_BLOCK;
        multiply(p, count, outputs);
        p->a += count * p->a_row;
        p->c += count * p->c_row;
        if (p->start) p->start = p->c;
    }
}

/* The block's share of the gradient: for each weight, input * delta summed over the rows. */
static void dense_gradient(const Layer *layer, size_t rows, size_t stride, float *spare,
                           float *gradient, bool add) {
    size_t width = layer->gradient_stride, inputs = layer->inputs, outputs = layer->outputs;
    gradient += layer->gradient_offset;
    if (layer->narrow) {
        for (size_t output = 0; output < outputs; output++)
            dot_rows(layer->in, stride, inputs + 1, layer->delta + output * stride, rows,
                     gradient + output, width, add);
        return;
    }
    Product p = {.a = layer->in, .a_row = stride, .a_step = 1, .b = layer->delta, .b_row = stride,
                 .b_transposed = true, .c = gradient, .c_row = width, .depth = rows,
                 .start = add ? gradient : NULL, .ahead = layer->ahead,
                 .claim = layer->ahead->shared};
    if (layer->in_rows) p.a = layer->in_rows, p.a_row = 1, p.a_step = inputs;
    /* The input that is always 1 is not among in_rows, nor worth a vector of its own. */
    size_t count = layer->in_rows || inputs % LANES == 0 ? inputs : inputs + 1;
    if (!multiply_sparse(&p, layer->sparse, count, outputs)) {
        count = inputs + !layer->in_rows;
        tile_gradient(&p, count, outputs, spare);
    }
    if (count == inputs)
        dot_rows(layer->delta, stride, outputs, layer->in + inputs * stride, rows,
                 gradient + inputs * width, 1, add);
}

/* Closes up the padding, in place, so that the gradient is laid out as the parameters are. */
static void pack_gradient(const Pass *pass, float *gradient) {
    size_t end = 0;
    for (const Layer *layer = pass->layer; layer < pass->layer + pass->layers; layer++) {
        size_t rows = layer->inputs + 1, length = layer->outputs, stride = layer->gradient_stride;
        end = layer->offset + rows * length;
        if (stride == length) {
            if (layer->gradient_offset == layer->offset) continue;
            length *= rows;
            rows = 1;
        }
        const float *from = gradient + layer->gradient_offset;
        float *to = gradient + layer->offset;
        for (size_t row = 0; row < rows; row++, from += stride, to += length)
            for (size_t at = 0; at < length; at += LANES) vec_store(to + at, vec_load(from + at));
    }
    vec_store(gradient + end, vec_zero());
}

#endif
