/* Takes rows through a whole network, a cache-sized block at a time. */
#ifndef TNN_BLOCK_H
#define TNN_BLOCK_H

#include "kernels/dense/backward.h"
#include "kernels/dense/forward.h"
#include "kernels/dense/inputs.h"
#include "kernels/dense/subsets.h"
#include "kernels/kernels.h"
#include "kernels/losses.h"

/* Takes the next block off `rows`. Blocks are about equal, so that the last is not tiny. */
INLINE Rows take_block(const Workspace *work, Rows *rows) {
    Rows block = *rows;
    if (rows->count > work->block_rows) {
        block.count = work->block_rows;
        if (rows->count < 2 * work->block_rows) block.count = round_up(rows->count / 2, LANES);
    }
    rows->first += block.count;
    rows->count -= block.count;
    return block;
}

/* Queues the first block of `rows`, for the coming products to prefetch. */
INLINE void prefetch_block(Workspace *work, const tnn_matrix *x, const tnn_matrix *y, Rows rows) {
    Rows block = take_block(work, &rows);
    prefetch_clear(&work->prefetch);
    if (!reads_in_place(work, x, rows)) prefetch_add(&work->prefetch, x, block);
    if (y) prefetch_add(&work->prefetch, y, block);
}

/* The head has its rows across the lanes even when there is only one. */
INLINE void spread_single_row(const Workspace *work, const float *values, float *in_head) {
    for (size_t i = 0; work->stride == 1 && i < work->head.outputs; i++)
        vec_store(in_head + i * LANES, vec_splat(values[i]));
}

/* From the gathered inputs to head.out: the outputs or, unless `activated`, their weighted sums. */
static void forward_block(Workspace *work, const float *parameters, size_t rows, bool activated) {
    const Layer *last = work->layer + work->layers - 1;
    for (const Layer *layer = work->layer; layer < last; layer++)
        dense_forward(work, layer, parameters, rows);
    dense_sums(work, last, parameters, rows, false);
    spread_single_row(work, last->out, work->head.out);
    if (!activated) return;
    if (last->activation != TNN_SOFTMAX) dense_activate(&work->head, rows, work->head_stride);
    else for (size_t row = 0; row < rows; row += LANES) softmax(work, row, largest_sum(work, row));
}

/* From head.delta to every layer's delta and, unless that is NULL, into `gradient`. */
static void backward_block(Workspace *work, const float *parameters, size_t rows, float *gradient,
                           bool add) {
    const Layer *layer = work->layer + work->layers - 1;
    const Layer *tabled = gradient ? layer_for_subsets(work, rows) : NULL;
    if (work->stride == 1)
        for (size_t i = 0; i < layer->outputs; i++) layer->delta[i] = work->head.delta[i * LANES];
    else if (tabled == work->layer) /* nothing then needs the hidden layer's delta */
        dense_gradient(work, layer--, rows, gradient, add);
    for (;; layer--) {
        if (layer > work->layer)
            dense_backward(work, layer, layer - 1, parameters, rows, layer[-1].delta);
        if (layer == tabled) subset_gradient(work, layer, parameters, rows, gradient, add);
        else if (gradient && layer == work->layer && work->lookup)
            lookup_gradient(work, rows, gradient, add);
        else if (gradient) dense_gradient(work, layer, rows, gradient, add);
        if (layer == work->layer) return;
    }
}

INLINE void gather_targets(const Workspace *work, const tnn_dataset *data, Rows rows) {
    gather(&data->y, rows, work->targets, work->head_stride);
    if (data->weights)
        gather(&(tnn_matrix){data->weights, data->x.rows, 1, 0}, rows, work->row_weights,
               work->head_stride);
    for (size_t row = 0; row < rows.count; row += LANES) {
        vec weight = data->weights ? vec_load(work->row_weights + row) : vec_splat(1);
        vec_store(work->row_weights + row, vec_where(vec_lanes_below(rows.count - row), weight));
        if (data->y.columns == work->head.outputs) continue;
        vec labels = vec_load(work->targets + row);
        float label = 0;
        EACH_OUTPUT(at, work, row) {
            vec_store(work->targets + at, vec_where(labels == label, vec_splat(1)));
            label++;
        }
    }
}

static double evaluate_rows(Workspace *work, const Evaluation *job, const Rows *now,
                            const Rows *next, float *gradient) {
    const tnn_dataset *data = job->data;
    Rows rows = *now;
    double total = 0;
    for (bool add = false; rows.count && !interrupted(job->control); add = true) {
        Rows block = take_block(work, &rows);
        bool finite = load_inputs(work, &data->x, block);
        gather_targets(work, data, block);
        prefetch_block(work, &data->x, &data->y, rows.count ? rows : *next);
        forward_block(work, job->parameters, block.count, reads_outputs(job->loss));
        if (!finite || !inputs_were_finite(work, block.count)) total = NAN;
        total += block_loss(work, job->loss, block.count, job->scale);
        if (gradient) backward_block(work, job->parameters, block.count, gradient, add);
    }
    if (gradient && !rows.count) pack_gradient(work, gradient);
    return total;
}

#endif
