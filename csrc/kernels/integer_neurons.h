/* An exported header's tnn_neuron, for a whole layer, with its neurons across the lanes. */
#ifndef TNN_INTEGER_NEURONS_H
#define TNN_INTEGER_NEURONS_H

#include "kernels/kernels.h"
#include "kernels/matmul/tiles.h"

INLINE mask load_integers(const int32_t *from) {
    mask x;
    memcpy(&x, from, sizeof x);
    return x;
}

/* Each lane must fit 16 bits. */
INLINE void store_narrowed(int16_t *to, mask x) {
#if LANES == 1
    *to = (int16_t)x;
#elif LANES == 8 /* gcc would take several shuffles */
    __m128i low = _mm256_castsi256_si128((__m256i)x);
    __m128i high = _mm256_extracti128_si256((__m256i)x, 1);
    _mm_storeu_si128((__m128i *)to, _mm_packs_epi32(low, high));
#else
    typedef int16_t narrow __attribute__((vector_size(2 * LANES)));
    narrow halves = __builtin_convertvector(x, narrow);
    memcpy(to, &halves, sizeof halves);
#endif
}

/* Each lane holds two weights. Gives the sum of their products with the two inputs at `pair`. */
INLINE mask multiply_pairs(mask weights, const int16_t *pair) {
#ifdef X86
    int32_t both;
    memcpy(&both, pair, sizeof both);
#if LANES == 16
    return (mask)_mm512_madd_epi16((__m512i)weights, _mm512_set1_epi32(both));
#elif LANES == 8
    return (mask)_mm256_madd_epi16((__m256i)weights, _mm256_set1_epi32(both));
#else
    return (mask)_mm_madd_epi16((__m128i)weights, _mm_set1_epi32(both));
#endif
#else
    return (((weights & 0xFFFF) ^ 0x8000) - 0x8000) * pair[0] + (weights >> 16) * pair[1];
#endif
}

enum { INTEGER_TALLEST = REGISTERS / 8 }; /* rows that share each load of the weights */

INLINE void store_saturated(mask sums, int32_t least, int16_t *to) {
    mask value = sums >> 8;
#if LANES == 1
    value = value < least ? least : value > INT16_MAX ? INT16_MAX : value;
#else /* floats hold these exactly, and have a minimum on every CPU */
    vec exact = __builtin_convertvector(value, vec);
    exact = vec_min(vec_splat(INT16_MAX), vec_max(vec_splat((float)least), exact));
    value = __builtin_convertvector(exact, mask);
#endif
    store_narrowed(to, value);
}

INLINE void integer_tile(const tnn_integer_layer *layer, const int16_t *in, int32_t least,
                         int16_t *out, size_t stride, size_t left, int height, int width) {
    size_t inputs = layer->inputs, padded = round_up(layer->outputs, TNN_MAX_LANES);
    const int32_t *weights = layer->weights + left;
    mask sums[INTEGER_TALLEST][STRIP_WIDEST];
    EACH_ROW EACH_COLUMN sums[i][j] = load_integers(weights + j * LANES) * 256;
    for (size_t input = 0; input < inputs; input += 2) {
        weights += padded;
        EACH_ROW EACH_COLUMN {
            mask pairs = load_integers(weights + j * LANES);
            sums[i][j] += multiply_pairs(pairs, in + i * stride + input);
        }
    }
    EACH_ROW EACH_COLUMN store_saturated(sums[i][j], least, out + i * stride + left + j * LANES);
}

INLINE void integer_strip(const tnn_integer_layer *layer, const int16_t *in, int32_t least,
                          IntegerRows out, size_t left, int width) {
    size_t at = 0, end = out.count * out.stride, step = INTEGER_TALLEST * out.stride;
    for (; at + step <= end; at += step)
        integer_tile(layer, in + at, least, out.values + at, out.stride, left, INTEGER_TALLEST,
                     width);
    for (; at < end; at += out.stride)
        integer_tile(layer, in + at, least, out.values + at, out.stride, left, 1, width);
}

/* `in` is laid out as `out`. It writes whole vectors, and no result is below `least`. */
static void integer_neurons(const tnn_integer_layer *layer, const int16_t *in, int32_t least,
                            IntegerRows out) {
    EACH_STRIP(layer->outputs, integer_strip, layer, in, least, out)
}

#endif
