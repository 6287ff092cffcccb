/* Derivatives of the outputs, for a block that has been run forward. */
#ifndef TNN_DERIVATIVES_H
#define TNN_DERIVATIVES_H

#include "kernels/dense/block.h"

/* Sets every layer's delta to the derivative of one output. */
static void backward_from_output(Workspace *work, const float *parameters, size_t rows,
                                 size_t output) {
    for (size_t row = 0; row < rows; row += LANES) {
        EACH_OUTPUT(at, work, row) vec_store(work->head.delta + at, vec_zero());
        vec_store(work->head.delta + output * work->head_stride + row, vec_splat(1));
        back_through_head(work, row);
    }
    backward_block(work, parameters, rows, NULL, false);
}

/* Sets head.delta to the derivative of every output by one input. On the way, each layer's delta
 * holds that of its own outputs. */
static void forward_from_input(Workspace *work, const float *parameters, size_t rows,
                               size_t input) {
    const Layer *first = work->layer, *last = first + work->layers - 1;
    for (const Layer *layer = first; layer <= last; layer++) {
        const float *weights = parameters + layer->offset, *gate;
        Epilogue epilogue = backward_epilogue(layer < last ? layer : NULL, &gate);
        Layer changes = *layer;
        changes.out = layer->delta;
        if (layer > first) {
            changes.in = layer[-1].delta;
        } else { /* that input changes by 1, and the others not at all */
            changes.in = layer->in + layer->inputs * work->stride;
            changes.inputs = 1;
            weights += input * layer->outputs;
        }
        weigh_inputs(work, &changes, weights, NULL, rows, epilogue, gate);
    }
    spread_single_row(work, last->delta, work->head.delta);
    /* The head's own derivative is symmetric, so it is the same in either direction. */
    for (size_t row = 0; row < rows; row += LANES) back_through_head(work, row);
}

/* Whether a pass forward for each input costs less than a pass backward for each output. */
INLINE bool quicker_by_input(const Workspace *work) {
    enum { STORE_COST = 48 }; /* the cost of storing one result singly, in multiply-adds */
    const Layer *first = work->layer, *last = first + work->layers - 1;
    double inputs = (double)first->inputs, outputs = (double)last->outputs;
    double all = (double)(last->offset + (last->inputs + 1) * last->outputs);
    double above_first = all - inputs * (double)first->outputs;
    return inputs < outputs && inputs * (above_first + STORE_COST * outputs) < outputs * all;
}

/* The weight gradient before its sum over rows; consecutive parameters are `step` apart. */
static void row_gradients(const Workspace *work, size_t rows, double *to, size_t step) {
    for (const Layer *layer = work->layer; layer < work->layer + work->layers; layer++) {
        for (size_t input = 0; input <= layer->inputs; input++) {
            for (size_t output = 0; output < layer->outputs; output++) {
                const float *in = layer->in + input * work->stride;
                const float *delta = layer->delta + output * work->stride;
                double *row = to + (layer->offset + input * layer->outputs + output) * step;
                for (size_t i = 0; i < rows; i++) row[i] = (double)in[i] * delta[i];
            }
        }
    }
}

#endif
