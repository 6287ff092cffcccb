/* A network's outputs for some rows, and their derivatives. */
#ifndef TNN_PREDICT_H
#define TNN_PREDICT_H

#include "kernels/dense/derivatives.h"
#include "kernels/encode.h"

/* As load_inputs(), but it encodes the rows first if the job has an encoding. */
INLINE bool load_block(Workspace *work, const Prediction *job, Rows block) {
    if (!job->encoding) return load_inputs(work, &job->x, block);
    bool finite = encode_run(job->encoding, job->x, block, work->stride > 1, work->layer->in,
                             (Strides){1, work->stride});
    if (work->lookup) read_entries(work, block.count);
    return finite;
}

/* Runs the block that was loaded forward, and says whether all stayed finite. */
INLINE bool forward_rows(Workspace *work, const float *parameters, Rows rows) {
    forward_block(work, parameters, rows.count, true);
    return inputs_were_finite(work, rows.count) &&
           all_finite(work->head.out, work->head.outputs, rows.count, work->head_stride);
}

/* Lanes back into rows, whose columns are `step` apart. The first member of an ensemble writes, the
 * others add, and the last divides. */
static void scatter(const Prediction *job, const float *from, size_t stride, size_t columns,
                    size_t rows, float *to, size_t row_length, size_t step) {
    bool first = job->member == 0;
    float divisor = job->member + 1 == job->members ? (float)job->members : 1;
    if (job->members > 1) {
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
static tnn_status block_jacobians(Workspace *work, const Prediction *job, Rows block) {
    size_t inputs = work->layer[0].inputs, outputs = work->head.outputs, size = inputs * outputs;
    float *results = job->results + block.first * size;
    const float *parameters = job->networks[job->member].parameters;
    bool by_input = quicker_by_input(work);
    for (size_t n = 0; n < (by_input ? inputs : outputs); n++) {
        if (interrupted(job->control)) return TNN_INTERRUPTED;
        if (by_input) {
            forward_from_input(work, parameters, block.count, n);
            scatter(job, work->head.delta, work->head_stride, outputs, block.count, results + n,
                    size, inputs);
        } else {
            backward_from_output(work, parameters, block.count, n);
            dense_backward(work, work->layer, NULL, parameters, block.count, work->spare);
            scatter(job, work->spare, work->stride, inputs, block.count, results + n * inputs,
                    size, 1);
        }
    }
    return TNN_OK;
}

static tnn_status predict_rows(Workspace *work, Prediction job, size_t end, Rows rows) {
    size_t outputs = work->head.outputs, first = job.member;
    for (size_t member = first; work->hides_nan && member < end; member++)
        if (!all_finite(job.networks[member].parameters, 1, job.networks[member].count, 0))
            return TNN_NOT_FINITE;
    while (rows.count) {
        Rows block = take_block(work, &rows);
        prefetch_block(work, &job.x, NULL, rows);
        if (!load_block(work, &job, block)) return TNN_NOT_FINITE;
        for (job.member = first; job.member < end; job.member++) {
            if (interrupted(job.control)) return TNN_INTERRUPTED;
            if (!forward_rows(work, job.networks[job.member].parameters, block))
                return TNN_NOT_FINITE;
            if (!job.jacobian)
                scatter(&job, work->head.out, work->head_stride, outputs, block.count,
                        job.results + block.first * outputs, outputs, 1);
            else if (block_jacobians(work, &job, block) != TNN_OK) return TNN_INTERRUPTED;
        }
    }
    return TNN_OK;
}

static tnn_status parameter_jacobian(Workspace *work, const float *parameters,
                                     const tnn_matrix *x, double *jacobian) {
    size_t outputs = work->head.outputs;
    work->row_sums = NULL; /* row_gradients() needs the rows across the lanes */
    for (Rows rows = {NULL, 0, x->rows}; rows.count;) {
        Rows block = take_block(work, &rows);
        if (!load_inputs(work, x, block) || !forward_rows(work, parameters, block))
            return TNN_NOT_FINITE;
        for (size_t output = 0; output < outputs; output++) {
            backward_from_output(work, parameters, block.count, output);
            row_gradients(work, block.count, jacobian + output * x->rows + block.first,
                          outputs * x->rows);
        }
    }
    return TNN_OK;
}

#endif
