/* Softmax and the losses, on the last layer. Each loss returns its weighted sum over a block's
 * rows and outputs and, in a backward pass, sets head.delta to `scale` times its slope. */
#ifndef TNN_LOSS_H
#define TNN_LOSS_H

#include "kernels/activations.h"
#include "network/workspace.h"

#define EACH_OUTPUT(at, pass, row)                                                                 \
    for (size_t at = (row), step_ = (pass)->head_stride, end_ = (pass)->head.outputs * step_;      \
         at < end_; at += step_)

/* The largest weighted sum of LANES rows. Taking it from each keeps exp from overflowing. */
INLINE vec largest_sum(const Pass *pass, size_t row) {
    vec largest = vec_load(pass->head.out + row);
    EACH_OUTPUT(at, pass, row) largest = vec_max(largest, vec_load(pass->head.out + at));
    return largest;
}

/* Turns LANES rows of sums into probabilities. Returns the total that they were divided by. */
INLINE vec softmax(const Pass *pass, size_t row, vec largest) {
    float *out = pass->head.out;
    vec total = vec_zero();
    EACH_OUTPUT(at, pass, row) {
        vec grown = vec_exp(vec_load(out + at) - largest);
        vec_store(out + at, grown);
        total += grown;
    }
    vec share = 1.0f / total;
    EACH_OUTPUT(at, pass, row) vec_store(out + at, vec_load(out + at) * share);
    return total;
}

/* Turns head.delta from slopes by the outputs into slopes by their weighted sums. */
INLINE void back_through_head(const Pass *pass, size_t row) {
    const float *out = pass->head.out, *slope = pass->head.slope;
    float *delta = pass->head.delta;
    if (slope) {
        EACH_OUTPUT(at, pass, row)
            vec_store(delta + at, vec_load(delta + at) * vec_load(slope + at));
    } else if (pass->head.activation == TNN_SOFTMAX) {
        vec mean = vec_zero();
        EACH_OUTPUT(at, pass, row) mean = vec_fma(vec_load(delta + at), vec_load(out + at), mean);
        EACH_OUTPUT(at, pass, row)
            vec_store(delta + at, (vec_load(delta + at) - mean) * vec_load(out + at));
    }
}

/* head.out holds the outputs. */
INLINE vec squared_error(const Pass *pass, size_t row, vec scale) {
    float *delta = pass->head.delta;
    vec total = vec_zero();
    EACH_OUTPUT(at, pass, row) {
        vec error = vec_load(pass->head.out + at) - vec_load(pass->targets + at);
        total = vec_fma(error, error, total);
        if (delta) vec_store(delta + at, error * (scale + scale));
    }
    if (delta) back_through_head(pass, row);
    return total;
}

/* The cross-entropies start from the weighted sums, where they cannot overflow. */
INLINE vec binary_cross_entropy(const Pass *pass, size_t row, vec scale) {
    float *delta = pass->head.delta;
    vec total = vec_zero();
    EACH_OUTPUT(at, pass, row) {
        vec sum = vec_load(pass->head.out + at), target = vec_load(pass->targets + at);
        total += relu(sum) - sum * target + vec_log1p(vec_exp(-vec_abs(sum)));
        if (delta) vec_store(delta + at, (sigmoid(sum) - target) * scale);
    }
    return total;
}

INLINE vec softmax_cross_entropy(const Pass *pass, size_t row, vec scale) {
    float *out = pass->head.out, *delta = pass->head.delta;
    vec largest = largest_sum(pass, row), total = vec_zero(), mass = vec_zero();
    EACH_OUTPUT(at, pass, row) {
        vec target = vec_load(pass->targets + at);
        total = vec_fma(target, largest - vec_load(out + at), total);
        mass += target;
    }
    total = vec_fma(mass, vec_log(softmax(pass, row, largest)), total);
    if (!delta) return total;
    EACH_OUTPUT(at, pass, row)
        vec_store(delta + at, (mass * vec_load(out + at) - vec_load(pass->targets + at)) * scale);
    return total;
}

static float block_loss(const Pass *pass, tnn_loss loss, size_t rows, float scale) {
    vec total = vec_zero();
    for (size_t row = 0; row < rows; row += LANES) {
        vec weight = vec_load(pass->row_weights + row), losses;
        if (loss == TNN_MSE) losses = squared_error(pass, row, weight * scale);
        else if (pass->head.activation == TNN_SOFTMAX)
            losses = softmax_cross_entropy(pass, row, weight * scale);
        else losses = binary_cross_entropy(pass, row, weight * scale);
        total = vec_fma(weight, losses, total);
    }
    return vec_sum(total);
}

#endif
