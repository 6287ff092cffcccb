/* Softmax and the losses, on the last layer. Each loss returns its weighted sum over a block's
 * rows and outputs and, in a backward pass, sets head.delta to `scale` times its slope. */
#ifndef TNN_LOSS_H
#define TNN_LOSS_H

#include <float.h>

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

/* grown - scale * (1 + x), where grown = scale * e^x. Near 0 that cancels, and a series does not. */
INLINE vec deviance(vec grown, vec scale, vec x) {
    vec series = vec_fma(x, vec_line(x, 1.0f / 720, 1.0f / 120), vec_splat(1.0f / 24));
    series = vec_fma(x, vec_fma(x, series, vec_splat(1.0f / 6)), vec_splat(0.5f));
    return vec_select(vec_abs(x) < 0.25f, scale * x * x * series, grown - scale - scale * x);
}

/* e^x and its slope. Past `limit` it follows its tangent, so that neither overflows. */
INLINE vec limited_exp(vec x, vec limit, vec *slope) {
    *slope = vec_exp(vec_min(limit, x));
    return vec_fma(*slope, relu(x - limit), *slope);
}

/* Whether a loss reads the activated outputs. The others read the weighted sums. */
INLINE bool reads_outputs(tnn_loss loss) { return loss == TNN_MSE || loss == TNN_MAE; }

/* One output's loss, and its slope by `value`. */
INLINE vec output_loss(tnn_loss loss, vec value, vec target, vec *slope) {
    const vec one = vec_splat(1), limit = vec_splat(30);
    vec error = value - target, log_target, grown;
    switch (loss) {
    case TNN_MSE:
        *slope = error + error;
        return error * error;
    case TNN_MAE:
        *slope = vec_where(error > 0.0f, one) - vec_where(error < 0.0f, one);
        return vec_abs(error);
    case TNN_CROSS_ENTROPY:
        *slope = sigmoid(value) - target;
        return relu(value) - value * target + vec_log1p(vec_exp(-vec_abs(value)));
    case TNN_POISSON:
        log_target = vec_log(vec_max(vec_splat(FLT_MIN), target));
        grown = limited_exp(value, limit + relu(log_target), slope);
        *slope -= target;
        return deviance(grown, target, value - log_target);
    case TNN_LOG:
        error = vec_log(target) - value;
        grown = limited_exp(error, limit, slope);
        *slope = one - *slope;
        return deviance(grown, one, error);
    }
    return *slope = vec_splat(NAN);
}

INLINE vec sum_over_outputs(const Pass *pass, tnn_loss loss, size_t row, vec scale) {
    float *delta = pass->head.delta;
    vec total = vec_zero(), slope;
    EACH_OUTPUT(at, pass, row) {
        total += output_loss(loss, vec_load(pass->head.out + at), vec_load(pass->targets + at),
                             &slope);
        if (delta) vec_store(delta + at, slope * scale);
    }
    if (delta && reads_outputs(loss)) back_through_head(pass, row);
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
        if (loss == TNN_MSE) /* so little arithmetic that it needs a loop of its own */
            losses = sum_over_outputs(pass, TNN_MSE, row, weight * scale);
        else if (loss == TNN_CROSS_ENTROPY && pass->head.activation == TNN_SOFTMAX)
            losses = softmax_cross_entropy(pass, row, weight * scale);
        else losses = sum_over_outputs(pass, loss, row, weight * scale);
        total = vec_fma(weight, losses, total);
    }
    return vec_sum(total);
}

#endif
