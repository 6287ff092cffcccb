/* What a network says about rows without targets: its outputs, and their derivatives. */
#ifndef TNN_QUERY_H
#define TNN_QUERY_H

#include "block.h"

/* Runs a block forward, and says whether both its inputs and its outputs are finite. */
INLINE bool forward_rows(Pass *pass, const float *parameters, const tnn_matrix *x, Rows rows) {
    if (!feed(pass->layer, x, rows, pass->stride)) return false;
    forward_block(pass, parameters, rows.count, true);
    return was_finite(pass->layer, rows.count) &&
           all_finite(pass->head.out, pass->head.outputs, rows.count, pass->head_stride);
}

/* Lanes back into rows. The first member of an ensemble writes, the others add, and the last
 * divides. */
static void scatter(const Query *query, const float *from, size_t stride, size_t columns,
                    size_t rows, float *to, size_t row_length) {
    bool first = query->member == 0;
    float divisor = query->member + 1 == query->members ? (float)query->members : 1;
    if (query->members > 1) {
        for (size_t row = 0; row < rows; row++, to += row_length)
            for (size_t i = 0; i < columns; i++)
                to[i] = ((first ? 0 : to[i]) + from[i * stride + row]) / divisor;
    } else if (row_length == 1) {
        memcpy(to, from, rows * sizeof(float));
    } else { /* whole vectors as far as they fit: the caller's array has no room to spare */
        size_t whole_rows = rows / 4 * 4, whole_columns = columns / LANES * LANES;
        if (whole_rows) transpose(from, stride, whole_columns, whole_rows, to, row_length);
        for (size_t row = 0; row < rows; row++, to += row_length)
            for (size_t i = row < whole_rows ? whole_columns : 0; i < columns; i++)
                to[i] = from[i * stride + row];
    }
}

/* Sets every layer's delta to the derivative of one output. */
static void backward_from_output(const Pass *pass, const float *parameters, size_t rows,
                                 size_t output) {
    for (size_t row = 0; row < rows; row += LANES) {
        EACH_OUTPUT(at, pass, row) vec_store(pass->head.delta + at, vec_zero());
        vec_store(pass->head.delta + output * pass->head_stride + row, vec_splat(1));
        back_through_head(pass, row);
    }
    backward_block(pass, parameters, rows, NULL, false);
}

static tnn_status answer_rows(Pass *pass, const Query *query, Rows rows) {
    const float *parameters = query->parameters;
    size_t inputs = pass->layer[0].inputs, outputs = pass->head.outputs;
    while (rows.count) {
        Rows block = take_block(pass, &rows);
        look_ahead(pass, &query->x, NULL, rows);
        if (interrupted(query->control)) return TNN_INTERRUPTED;
        if (!forward_rows(pass, parameters, &query->x, block)) return TNN_NOT_FINITE;
        if (!query->jacobian) {
            scatter(query, pass->head.out, pass->head_stride, outputs, block.count,
                    query->results + block.first * outputs, outputs);
            continue;
        }
        for (size_t output = 0; output < outputs; output++) {
            if (interrupted(query->control)) return TNN_INTERRUPTED;
            backward_from_output(pass, parameters, block.count, output);
            dense_backward(pass->layer, NULL, parameters, block.count, pass->stride, pass->spare);
            scatter(query, pass->spare, pass->stride, inputs, block.count,
                    query->results + (block.first * outputs + output) * inputs, outputs * inputs);
        }
    }
    return TNN_OK;
}

/* The weight gradient before its sum over rows; consecutive parameters are `step` apart. */
static void row_gradients(const Pass *pass, size_t rows, double *to, size_t step) {
    for (const Layer *layer = pass->layer; layer < pass->layer + pass->layers; layer++) {
        for (size_t input = 0; input <= layer->inputs; input++) {
            for (size_t output = 0; output < layer->outputs; output++) {
                const float *in = layer->in + input * pass->stride;
                const float *delta = layer->delta + output * pass->stride;
                double *row = to + (layer->offset + input * layer->outputs + output) * step;
                for (size_t i = 0; i < rows; i++) row[i] = (double)in[i] * delta[i];
            }
        }
    }
}

static tnn_status parameter_jacobian(Pass *pass, const float *parameters,
                                     const tnn_matrix *x, double *jacobian) {
    size_t outputs = pass->head.outputs;
    pass->layer[0].row_sums = NULL; /* row_gradients() needs the rows across the lanes */
    for (Rows rows = {NULL, 0, x->rows}; rows.count;) {
        Rows block = take_block(pass, &rows);
        if (!forward_rows(pass, parameters, x, block)) return TNN_NOT_FINITE;
        for (size_t output = 0; output < outputs; output++) {
            backward_from_output(pass, parameters, block.count, output);
            row_gradients(pass, block.count, jacobian + output * x->rows + block.first,
                          outputs * x->rows);
        }
    }
    return TNN_OK;
}

#endif
