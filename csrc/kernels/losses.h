/* Softmax and the losses, on the last layer. Each loss returns its weighted sum over a block's
 * rows and outputs and, for a gradient, sets head.delta to `scale` times its slope. */
#ifndef TNN_LOSSES_H
#define TNN_LOSSES_H

#include <float.h>

#include "kernels/activations.h"
#include "kernels/dense/workspace.h"

#define EACH_OUTPUT(at, work, row)                                                                 \
    for (size_t at = (row), step_ = (work)->head_stride, end_ = (work)->head.outputs * step_;      \
         at < end_; at += step_)

/* The largest weighted sum of LANES rows. Taking it from each keeps exp from overflowing. */
INLINE vec largest_sum(const Workspace *work, size_t row) {
    vec largest = vec_load(work->head.out + row);
    EACH_OUTPUT(at, work, row) largest = vec_max(largest, vec_load(work->head.out + at));
    return largest;
}

/* Turns LANES rows of sums into probabilities. Returns the total that they were divided by. */
INLINE vec softmax(const Workspace *work, size_t row, vec largest) {
    float *out = work->head.out;
    vec total = vec_zero();
    EACH_OUTPUT(at, work, row) {
        vec grown = vec_exp(vec_load(out + at) - largest);
        vec_store(out + at, grown);
        total += grown;
    }
    vec share = 1.0f / total;
    EACH_OUTPUT(at, work, row) vec_store(out + at, vec_load(out + at) * share);
    return total;
}

/* Turns head.delta from slopes by the outputs into slopes by their weighted sums. */
INLINE void back_through_head(const Workspace *work, size_t row) {
    const float *out = work->head.out, *slope = work->head.slope;
    float *delta = work->head.delta;
    if (slope) {
        EACH_OUTPUT(at, work, row)
            vec_store(delta + at, vec_load(delta + at) * vec_load(slope + at));
    } else if (work->head.activation == TNN_SOFTMAX) {
        vec mean = vec_zero();
        EACH_OUTPUT(at, work, row) mean = vec_fma(vec_load(delta + at), vec_load(out + at), mean);
        EACH_OUTPUT(at, work, row)
            vec_store(delta + at, (vec_load(delta + at) - mean) * vec_load(out + at));
    }
}

/* grown - scale * (1 + x), where grown = scale * e^x. Near 0 that cancels; a series does not. */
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
INLINE bool reads_outputs(tnn_loss loss) {
    return loss == TNN_MSE || loss == TNN_MAE || loss == TNN_DOT;
}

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
    case TNN_DOT:
        *slope = target;
        return value * target;
    }
    return *slope = vec_splat(NAN);
}

INLINE vec sum_over_outputs(const Workspace *work, tnn_loss loss, size_t row, vec scale) {
    float *delta = work->head.delta;
    vec total = vec_zero(), slope;
    EACH_OUTPUT(at, work, row) {
        total += output_loss(loss, vec_load(work->head.out + at), vec_load(work->targets + at),
                             &slope);
        if (delta) vec_store(delta + at, slope * scale);
    }
    if (delta && reads_outputs(loss)) back_through_head(work, row);
    return total;
}

INLINE vec softmax_cross_entropy(const Workspace *work, size_t row, vec scale) {
    float *out = work->head.out, *delta = work->head.delta;
    vec largest = largest_sum(work, row), total = vec_zero(), mass = vec_zero();
    EACH_OUTPUT(at, work, row) {
        vec target = vec_load(work->targets + at);
        total = vec_fma(target, largest - vec_load(out + at), total);
        mass += target;
    }
    total = vec_fma(mass, vec_log(softmax(work, row, largest)), total);
    if (!delta) return total;
    EACH_OUTPUT(at, work, row)
        vec_store(delta + at, (mass * vec_load(out + at) - vec_load(work->targets + at)) * scale);
    return total;
}

static float block_loss(const Workspace *work, tnn_loss loss, size_t rows, float scale) {
    vec total = vec_zero();
    for (size_t row = 0; row < rows; row += LANES) {
        vec weight = vec_load(work->row_weights + row), losses;
        if (loss == TNN_MSE) /* so little arithmetic that it needs a loop of its own */
            losses = sum_over_outputs(work, TNN_MSE, row, weight * scale);
        else if (loss == TNN_CROSS_ENTROPY && work->head.activation == TNN_SOFTMAX)
            losses = softmax_cross_entropy(work, row, weight * scale);
        else losses = sum_over_outputs(work, loss, row, weight * scale);
        total = vec_fma(weight, losses, total);
    }
    return vec_sum(total);
}

#endif
