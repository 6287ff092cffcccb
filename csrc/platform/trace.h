/* Records a run of any length in fixed memory. */
#ifndef TNN_TRACE_H
#define TNN_TRACE_H

#include "platform/common.h"

static inline void trace_thin(tnn_trace *trace) {
    trace->count /= 2;
    trace->interval *= 2;
    for (size_t i = 1; i < trace->count; i++)
        memcpy(trace->entries + i * trace->width, trace->entries + 2 * i * trace->width,
               trace->width * sizeof(float));
}

/* Where to write entry `number`; numbers count up from 0. An entry between two that are kept
 * holds its place only until the next arrives, so the latest is always there. */
static inline float *trace_entry(tnn_trace *trace, uint64_t number) {
    if (number == 0) {
        trace->count = 0;
        trace->interval = 1;
    } else if (trace->last & (trace->interval - 1)) {
        trace->count--;
    } else if (trace->count == trace->capacity) {
        trace_thin(trace);
    }
    trace->last = number;
    return trace->entries + trace->count++ * trace->width;
}

/* An entry of a loss, `count` parameters and, unless NULL, their slopes. */
static inline void trace_parameters(tnn_trace *trace, uint64_t number, float loss,
                                    const float *parameters, const float *slopes, size_t count) {
    float *entry = trace_entry(trace, number);
    entry[0] = loss;
    for (size_t i = 0; i < count; i++) {
        entry[1 + i] = parameters[i];
        if (slopes) entry[1 + count + i] = slopes[i];
    }
}

#endif
