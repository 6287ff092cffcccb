/* Takes rows through a whole network, a cache-sized block at a time. */
#ifndef TNN_BLOCK_H
#define TNN_BLOCK_H

#include "kernels/backward.h"
#include "kernels/dense.h"
#include "kernels/feed.h"
#include "platform/kernels.h"
#include "kernels/losses.h"
#include "kernels/matmul/subsets.h"

/* Takes the next block off `rows`. Blocks are about equal, so that the last is not a stub. */
INLINE Rows take_block(const Pass *pass, Rows *rows) {
    Rows block = *rows;
    if (rows->count > pass->block_rows) {
        block.count = pass->block_rows;
        if (rows->count < 2 * pass->block_rows) block.count = round_up(rows->count / 2, LANES);
    }
    rows->first += block.count;
    rows->count -= block.count;
    return block;
}

/* Has the products to come fetch the first block of `rows`. */
INLINE void look_ahead(Pass *pass, const tnn_matrix *x, const tnn_matrix *y, Rows rows) {
    Rows block = take_block(pass, &rows);
    ahead_clear(&pass->ahead);
    if (!reads_in_place(pass->layer, x, rows)) ahead_add(&pass->ahead, x, block);
    if (y) ahead_add(&pass->ahead, y, block);
}

/* The head has its rows across the lanes even when there is only one. */
INLINE void spread_lone_row(const Pass *pass, const float *values, float *in_head) {
    for (size_t i = 0; pass->stride == 1 && i < pass->head.outputs; i++)
        vec_store(in_head + i * LANES, vec_splat(values[i]));
}

/* From the gathered inputs to head.out: the outputs or, unless `activated`, their weighted sums. */
static void forward_block(const Pass *pass, const float *parameters, size_t rows, bool activated) {
    const Layer *last = pass->layer + pass->layers - 1;
    for (const Layer *layer = pass->layer; layer < last; layer++)
        dense_forward(layer, parameters, rows, pass->stride);
    dense_sums(last, parameters, rows, pass->stride, false);
    spread_lone_row(pass, last->out, pass->head.out);
    if (!activated) return;
    if (last->activation != TNN_SOFTMAX) dense_activate(&pass->head, rows, pass->head_stride);
    else for (size_t row = 0; row < rows; row += LANES) softmax(pass, row, largest_sum(pass, row));
}

/* From head.delta to every layer's delta and, unless that is NULL, into `gradient`. */
static void backward_block(const Pass *pass, const float *parameters, size_t rows, float *gradient,
                           bool add) {
    const Layer *layer = pass->layer + pass->layers - 1;
    const Layer *tabled = gradient ? layer_for_subsets(pass, rows) : NULL;
    if (pass->stride == 1)
        for (size_t i = 0; i < layer->outputs; i++) layer->delta[i] = pass->head.delta[i * LANES];
    else if (tabled == pass->layer) /* nothing then needs the hidden layer's delta */
        dense_gradient(layer--, rows, pass->stride, pass->spare, gradient, add);
    else if (gradient && layer > pass->layer)
        layer -= back_from_one(layer, parameters, rows, pass->stride, gradient, add);
    for (;; layer--) {
        if (layer > pass->layer)
            dense_backward(layer, layer - 1, parameters, rows, pass->stride, layer[-1].delta);
        if (layer == tabled) subset_gradient(layer, parameters, rows, pass->stride, gradient, add);
        else if (gradient) dense_gradient(layer, rows, pass->stride, pass->spare, gradient, add);
        if (layer == pass->layer) return;
    }
}

INLINE void gather_targets(const Pass *pass, const tnn_dataset *data, Rows rows) {
    gather(&data->y, rows, pass->targets, pass->head_stride);
    if (data->weights)
        gather(&(tnn_matrix){data->weights, data->x.rows, 1, 0}, rows, pass->row_weights,
               pass->head_stride);
    for (size_t row = 0; row < rows.count; row += LANES) {
        vec weight = data->weights ? vec_load(pass->row_weights + row) : vec_splat(1);
        vec_store(pass->row_weights + row, vec_where(vec_lanes_below(rows.count - row), weight));
        if (data->y.columns == pass->head.outputs) continue;
        vec labels = vec_load(pass->targets + row);
        float label = 0;
        EACH_OUTPUT(at, pass, row) {
            vec_store(pass->targets + at, vec_where(labels == label, vec_splat(1)));
            label++;
        }
    }
}

static double evaluate_rows(Pass *pass, const Evaluation *job, const Rows *now, const Rows *next,
                            float *gradient) {
    const tnn_dataset *data = job->data;
    Rows rows = *now;
    double total = 0;
    for (bool add = false; rows.count && !interrupted(job->control); add = true) {
        Rows block = take_block(pass, &rows);
        bool finite = feed(pass->layer, &data->x, block, pass->stride);
        gather_targets(pass, data, block);
        look_ahead(pass, &data->x, &data->y, rows.count ? rows : *next);
        pass->ahead.shared = job->shared && !add;
        forward_block(pass, job->parameters, block.count, reads_outputs(job->loss));
        if (!finite || !was_finite(pass->layer, block.count)) total = NAN;
        total += block_loss(pass, job->loss, block.count, job->scale);
        if (gradient) backward_block(pass, job->parameters, block.count, gradient, add);
    }
    if (gradient && !rows.count) pack_gradient(pass, gradient);
    return total;
}

#endif
