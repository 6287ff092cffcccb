/* The calls of tinynn.h's neuron, run by csrc/neuron.c. Data are finite row-major float32. */
#ifndef TNN_PLAIN_H
#define TNN_PLAIN_H

#include "tinynn.h"

/* cdef begin */
tnn_status tnn_plain_forward(const tnn_neuron *neuron, const void *x, size_t rows, int layout,
                             bool activated, float *outputs, tnn_control *control);
tnn_status tnn_plain_mse(const tnn_neuron *neuron, const tnn_dataset *data, float *result,
                         tnn_control *control);
tnn_status tnn_plain_gradient_descent(const tnn_neuron *neuron, const tnn_dataset *data,
                                      const tnn_descent *descent, tnn_trace *trace,
                                      tnn_control *control);
/* cdef end */

#endif
