/* Each activation and its slope, once. Softmax, which mixes a layer's neurons, is in losses.h. */
#ifndef TNN_ACTIVATIONS_H
#define TNN_ACTIVATIONS_H

#include "kernels/vec_math.h"

INLINE vec relu(vec sum) { return vec_max(vec_zero(), sum); }

INLINE vec sigmoid(vec sum) { return 1.0f / vec_exp_plus(-sum, 1); }

INLINE vec hyperbolic_tangent(vec sum) {
    vec size = vec_min(vec_splat(10), vec_abs(sum)); /* past 10 it rounds to 1 */
    vec grown = vec_expm1_of_twice(size);
    return vec_from_bits(vec_bits(grown / (grown + 2.0f)) | (vec_bits(sum) & 0x80000000u));
}

/* The output for a weighted sum, and its slope there. */
INLINE vec activate_with_slope(tnn_activation activation, vec sum, vec *slope) {
    vec output, gate;
    switch (activation) {
    case TNN_STEP:
        *slope = vec_zero();
        return vec_where(sum >= 0.0f, vec_splat(1));
    case TNN_SIGMOID:
        output = sigmoid(sum);
        *slope = output * (1.0f - output);
        return output;
    case TNN_TANH:
        output = hyperbolic_tangent(sum);
        *slope = vec_fma(-output, output, vec_splat(1));
        return output;
    case TNN_RELU:
        *slope = vec_where(sum > 0.0f, vec_splat(1));
        return relu(sum);
    case TNN_SILU:
        gate = sigmoid(sum);
        output = sum * gate;
        *slope = vec_fma(output, 1.0f - gate, gate);
        return output;
    default:
        *slope = vec_splat(1);
        return sum;
    }
}

INLINE vec activate(tnn_activation activation, vec sum) {
    vec unused;
    return activate_with_slope(activation, sum, &unused);
}

#endif
