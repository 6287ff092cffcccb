/* Takes rows through a whole network, a cache-sized block at a time. */
#ifndef TNN_BLOCK_H
#define TNN_BLOCK_H

#include "dense.h"
#include "kernels.h"
#include "loss.h"

#define EACH_BLOCK(block, pass, rows)                                                              \
    for (size_t part_ = 0, parts_ = (rows).count <= (pass)->block_rows                             \
                                        ? 1 : divide_up((rows).count, (pass)->block_rows);         \
         part_ < parts_ && (block = rows_share(rows, parts_, part_, grain(pass)), true); part_++)

INLINE size_t grain(const Pass *pass) { return pass->stride == 1 ? 1 : LANES; }

/* From the gathered inputs to head.out: the outputs or, unless `activated`, their weighted sums. */
static void forward_block(const Pass *pass, const float *parameters, size_t rows, bool activated) {
    const Layer *last = pass->layer + pass->layers - 1;
    for (const Layer *layer = pass->layer; layer < last; layer++)
        dense_forward(layer, parameters, rows, pass->stride);
    dense_sums(last, parameters, rows, pass->stride, false);
    if (pass->stride == 1)
        for (size_t i = 0; i < last->outputs; i++)
            vec_store(pass->head.out + i * LANES, vec_splat(last->out[i]));
    if (!activated) return;
    if (last->activation != TNN_SOFTMAX) dense_activate(&pass->head, rows, pass->head_stride);
    else for (size_t row = 0; row < rows; row += LANES) softmax(pass, row, largest_sum(pass, row));
}

/* From head.delta to every layer's delta and, unless that is NULL, into `gradient`. */
static void backward_block(const Pass *pass, const float *parameters, size_t rows, float *gradient,
                           bool add) {
    const Layer *layer = pass->layer + pass->layers - 1;
    if (pass->stride == 1)
        for (size_t i = 0; i < layer->outputs; i++) layer->delta[i] = pass->head.delta[i * LANES];
    for (;; layer--) {
        if (layer > pass->layer)
            dense_backward(layer, layer - 1, parameters, rows, pass->stride, layer[-1].delta);
        if (gradient) dense_gradient(layer, rows, pass->stride, pass->spare, gradient, add);
        if (layer == pass->layer) return;
    }
}

static void gather_targets(const Pass *pass, const tnn_dataset *data, Rows rows) {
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

static double evaluate_rows(const Pass *pass, const Evaluation *job, Rows rows, float *gradient) {
    double total = 0;
    Rows block;
    EACH_BLOCK(block, pass, rows) {
        if (interrupted(job->control)) break;
        prefetch_rows(&job->data->x, block);
        prefetch_rows(&job->data->y, block);
        gather(&job->data->x, block, pass->layer[0].in, pass->stride);
        gather_targets(pass, job->data, block);
        forward_block(pass, job->parameters, block.count, job->loss == TNN_MSE);
        total += block_loss(pass, job->loss, block.count, job->scale);
        if (gradient)
            backward_block(pass, job->parameters, block.count, gradient, block.first > rows.first);
    }
    if (gradient) pack_gradient(pass, gradient);
    return total;
}

#endif
