/* What a network says about rows without targets: its outputs, and their derivatives. */
#ifndef TNN_QUERY_H
#define TNN_QUERY_H

#include "kernels/derivatives.h"

/* Runs the block that was fed forward, and says whether all stayed finite. */
INLINE bool forward_rows(Pass *pass, const float *parameters, Rows rows) {
    forward_block(pass, parameters, rows.count, true);
    return was_finite(pass->layer, rows.count) &&
           all_finite(pass->head.out, pass->head.outputs, rows.count, pass->head_stride);
}

/* Lanes back into rows, whose columns are `step` apart. The first member of an ensemble writes, the
 * others add, and the last divides. */
static void scatter(const Query *query, const float *from, size_t stride, size_t columns,
                    size_t rows, float *to, size_t row_length, size_t step) {
    bool first = query->member == 0;
    float divisor = query->member + 1 == query->members ? (float)query->members : 1;
    if (query->members > 1) {
        for (size_t row = 0; row < rows; row++, to += row_length)
            for (size_t i = 0; i < columns; i++)
                to[i * step] = ((first ? 0 : to[i * step]) + from[i * stride + row]) / divisor;
    } else if (row_length == 1) {
        memcpy(to, from, rows * sizeof(float));
    } else { /* whole vectors as far as they fit: the caller's array has no room to spare */
        size_t whole_rows = step == 1 ? rows / 4 * 4 : 0, whole_columns = columns / LANES * LANES;
        if (whole_rows) transpose(from, stride, whole_columns, whole_rows, to, row_length);
        for (size_t row = 0; row < rows; row++, to += row_length)
            for (size_t i = row < whole_rows ? whole_columns : 0; i < columns; i++)
                to[i * step] = from[i * stride + row];
    }
}

/* The Jacobians of a block that has been run forward: a pass for each input or for each output. */
static tnn_status answer_jacobians(const Pass *pass, const Query *query, Rows block) {
    size_t inputs = pass->layer[0].inputs, outputs = pass->head.outputs, size = inputs * outputs;
    float *results = query->results + block.first * size;
    const float *parameters = query->networks[query->member].parameters;
    bool by_input = quicker_by_input(pass);
    for (size_t n = 0; n < (by_input ? inputs : outputs); n++) {
        if (interrupted(query->control)) return TNN_INTERRUPTED;
        if (by_input) {
            forward_from_input(pass, parameters, block.count, n);
            scatter(query, pass->head.delta, pass->head_stride, outputs, block.count, results + n,
                    size, inputs);
        } else {
            backward_from_output(pass, parameters, block.count, n);
            dense_backward(pass->layer, NULL, parameters, block.count, pass->stride, pass->spare);
            scatter(query, pass->spare, pass->stride, inputs, block.count, results + n * inputs,
                    size, 1);
        }
    }
    return TNN_OK;
}

static tnn_status answer_rows(Pass *pass, Query query, size_t end, Rows rows) {
    size_t outputs = pass->head.outputs, first = query.member;
    for (size_t member = first; pass->hides_nan && member < end; member++)
        if (!all_finite(query.networks[member].parameters, 1, query.networks[member].count, 0))
            return TNN_NOT_FINITE;
    while (rows.count) {
        Rows block = take_block(pass, &rows);
        look_ahead(pass, &query.x, NULL, rows);
        if (!feed(pass->layer, &query.x, block, pass->stride)) return TNN_NOT_FINITE;
        for (query.member = first; query.member < end; query.member++) {
            if (interrupted(query.control)) return TNN_INTERRUPTED;
            if (!forward_rows(pass, query.networks[query.member].parameters, block))
                return TNN_NOT_FINITE;
            if (!query.jacobian)
                scatter(&query, pass->head.out, pass->head_stride, outputs, block.count,
                        query.results + block.first * outputs, outputs, 1);
            else if (answer_jacobians(pass, &query, block) != TNN_OK) return TNN_INTERRUPTED;
        }
    }
    return TNN_OK;
}

static tnn_status parameter_jacobian(Pass *pass, const float *parameters,
                                     const tnn_matrix *x, double *jacobian) {
    size_t outputs = pass->head.outputs;
    pass->layer[0].row_sums = NULL; /* row_gradients() needs the rows across the lanes */
    for (Rows rows = {NULL, 0, x->rows}; rows.count;) {
        Rows block = take_block(pass, &rows);
        if (!feed(pass->layer, x, block, pass->stride) || !forward_rows(pass, parameters, block))
            return TNN_NOT_FINITE;
        for (size_t output = 0; output < outputs; output++) {
            backward_from_output(pass, parameters, block.count, output);
            row_gradients(pass, block.count, jacobian + output * x->rows + block.first,
                          outputs * x->rows);
        }
    }
    return TNN_OK;
}

#endif
