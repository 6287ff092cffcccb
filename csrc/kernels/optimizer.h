/* One update of a run of parameters, by SGD or Adam. */
#ifndef TNN_OPTIMIZER_H
#define TNN_OPTIMIZER_H

#include "kernels/kernels.h"
#include "kernels/vec.h"

/* Updates Adam's moments, and returns the direction of its step. */
INLINE vec adam_direction(const Update *u, size_t at, vec slope, vec *square) {
    vec mean = vec_load(u->mean + at);
    mean = vec_fma(slope - mean, vec_splat(u->gain1), mean);
    *square = vec_fma(vec_load(u->mean_square + at), vec_splat(u->beta2), slope * u->gain2 * slope);
    vec_store(u->mean + at, mean);
    vec_store(u->mean_square + at, *square);
    /* mean / (sqrt(square) + epsilon), where the root is Newton's (1 / r + square * r) / 2 from an
     * estimate r of its inverse. That is as accurate, and leaves one slow instruction of two. */
    vec r = vec_estimate_rsqrt(*square + 1e-36f);
    vec twice = vec_fma(*square, r, vec_splat(2 * u->epsilon));
    return (mean + mean) * r / vec_fma(r, twice, vec_splat(1));
}

/* The same for `count` slopes, in place. False if a moment overflows. */
INLINE bool adam_directions(const Update *update, float *slopes, size_t count) {
    const Update u = *update;
    vec check = vec_zero(), square;
    for (size_t at = 0; at < count; at += LANES) {
        vec_store(slopes + at, adam_direction(&u, at, vec_load(slopes + at), &square));
        check = vec_check_finite(check, square);
    }
    return vec_check_passed(check);
}

INLINE bool update_as(tnn_optimizer optimizer, bool one_chunk, const Update *update, size_t start,
                      size_t end) {
    const Update u = *update;
    vec check = vec_zero();
    for (size_t at = start; at < end; at += LANES) {
        vec direction = vec_load(u.gradients + at), square = vec_zero();
        for (size_t chunk = 1; !one_chunk && chunk < u.chunks; chunk++)
            direction += vec_load(u.gradients + chunk * u.gradient_size + at);
        if (optimizer == TNN_ADAM) {
            direction = adam_direction(&u, at, direction, &square);
        } else if (optimizer == TNN_SGD && u.beta1 > 0) {
            direction = vec_fma(vec_load(u.mean + at), vec_splat(u.beta1), direction);
            vec_store(u.mean + at, direction);
        }
        vec moved = vec_fma(direction, vec_splat(-u.rate), vec_load(u.from + at) * u.keep);
        if (at < u.shrink_count) {
            mask penalised = vec_lanes_below(smaller(u.shrink_count - at, LANES));
            vec most = vec_where(penalised, vec_splat(u.shrink));
            moved -= vec_min(most, vec_max(-most, moved));
        }
        vec_store(u.to + at, moved);
        check = vec_check_finite(check, optimizer == TNN_ADAM ? square + moved : moved);
    }
    return vec_check_passed(check);
}

/* For SOAP, the gradient has already been turned into a direction. */
static bool update_parameters(const Update *update, size_t start, size_t end) {
    if (update->optimizer == TNN_SGD) return update_as(TNN_SGD, false, update, start, end);
    if (update->optimizer == TNN_SOAP) return update_as(TNN_SOAP, true, update, start, end);
    if (update->chunks == 1) return update_as(TNN_ADAM, true, update, start, end);
    return update_as(TNN_ADAM, false, update, start, end);
}

#endif
