/* One update of a run of parameters, by SGD or Adam. */
#ifndef TNN_OPTIMIZER_H
#define TNN_OPTIMIZER_H

#include "kernels/kernels.h"
#include "kernels/vec.h"

enum { PREFETCH_DISTANCE = 16 * LINE_FLOATS };

INLINE bool update_as(bool adam, bool alone, const Update *update, size_t start, size_t end) {
    const Update u = *update;
    vec check = vec_zero();
    for (size_t at = start; at < end; at += LANES) {
        if (!alone && u.shared && at + PREFETCH_DISTANCE < end) { /* in other cores' caches */
            PREFETCH_TO_WRITE(u.to + at + PREFETCH_DISTANCE);
            for (size_t chunk = 0; chunk < u.chunks; chunk++)
                PREFETCH(u.gradients + chunk * u.gradient_size + at + PREFETCH_DISTANCE);
        }
        vec slope = vec_load(u.gradients + at), direction, square = vec_zero();
        for (size_t chunk = 1; !alone && chunk < u.chunks; chunk++)
            slope += vec_load(u.gradients + chunk * u.gradient_size + at);
        if (adam) {
            vec mean = vec_fma(vec_load(u.mean + at), vec_splat(u.beta1), slope * u.gain1);
            square = vec_fma(vec_load(u.mean_square + at), vec_splat(u.beta2),
                             slope * u.gain2 * slope);
            vec_store(u.mean + at, mean);
            vec_store(u.mean_square + at, square);
            direction = mean / (vec_sqrt(square) + u.epsilon);
        } else if (u.beta1 > 0) {
            direction = vec_fma(vec_load(u.mean + at), vec_splat(u.beta1), slope);
            vec_store(u.mean + at, direction);
        } else {
            direction = slope;
        }
        vec moved = vec_fma(direction, vec_splat(-u.rate), vec_load(u.from + at) * u.keep);
        if (at < u.shrink_count) {
            mask penalised = vec_lanes_below(smaller(u.shrink_count - at, LANES));
            vec most = vec_where(penalised, vec_splat(u.shrink));
            moved -= vec_min(most, vec_max(-most, moved));
        }
        vec_store(u.to + at, moved);
        check = vec_check_finite(check, adam ? vec_both(square, moved) : moved);
    }
    return vec_check_passed(check);
}

static bool update_parameters(const Update *update, size_t start, size_t end) {
    if (!update->adam) return update_as(false, false, update, start, end);
    if (update->chunks == 1) return update_as(true, true, update, start, end);
    return update_as(true, false, update, start, end);
}

#endif
