/* What both engines do once an iteration's slopes are known. */
#ifndef TNN_RECORD_H
#define TNN_RECORD_H

#include "platform/trace.h"

INLINE void clear_frozen_slopes(const tnn_neuron *model, const tnn_descent *descent,
                                float *slopes) {
    for (size_t p = 0; p <= model->inputs; p++)
        if (p < descent->first || p >= descent->end) slopes[p] = 0;
}

/* Records the iteration unless it failed, so the trace ends with the last finite state. */
INLINE tnn_status record_iteration(const tnn_neuron *model, const tnn_descent *descent,
                                   uint64_t iteration, float loss, const float *slopes,
                                   tnn_trace *trace, tnn_control *control) {
    const float *parameters = model->parameters;
    if (interrupted(control)) return TNN_INTERRUPTED;
    if (!isfinite(loss)) return TNN_NOT_FINITE;
    for (size_t p = descent->first; p < descent->end; p++) {
        if (!isfinite(slopes[p]) || !isfinite(parameters[p])) return TNN_NOT_FINITE;
        bool nudge_lost = parameters[p] + descent->eps == parameters[p];
        if (nudge_lost && descent->method != TNN_BACKPROP) return TNN_EPS_TOO_SMALL;
    }
    trace_parameters(trace, iteration, loss, parameters, slopes, model->inputs + 1);
    report_done(control, iteration);
    return TNN_OK;
}

#endif
