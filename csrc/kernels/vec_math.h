/* exp and log on every lane, good to about three units in the last place. */
#ifndef TNN_VEC_MATH_H
#define TNN_VEC_MATH_H

#include "kernels/vec.h"

#define LOG2_E 1.44269504f
/* ln 2 in two parts: the first has few enough bits that whole multiples of it are exact. */
#define LN2_HIGH 0.693359375f
#define LN2_LOW -2.12194440e-4f

INLINE vec vec_line(vec x, float slope, float offset) {
    return vec_fma(x, vec_splat(slope), vec_splat(offset));
}

/* The whole number n nearest to x * scale, and 2^n. Needs |n| <= 128. */
INLINE vec nearest_power(vec x, float scale, vec *power) {
    /* Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits, here together
     * with the exponent's bias. */
    const float rounder = 12582912.0f + 127;
    vec biased = vec_line(x, scale, rounder);
    *power = vec_from_bits(vec_bits(biased) << 23);
    return biased - rounder;
}

/* e^x + addend, at no cost over e^x. e^x is 0 below -87.7 and infinite above 88.3. */
INLINE vec vec_exp_plus(vec x, float addend) {
    x = vec_max(vec_splat(-88), vec_min(vec_splat(89), x));
    vec power, n = nearest_power(x, LOG2_E, &power);
    vec r = vec_fma(n, vec_splat(-LN2_LOW), vec_fma(n, vec_splat(-LN2_HIGH), x));
    /* A minimax fit of (e^r - 1 - r) / r^2, taken in pairs of terms to keep the chain short. */
    vec r2 = r * r;
    vec high = vec_fma(r2, vec_splat(0.00138825182f), vec_line(r, 0.00836653825f, 0.0416672004f));
    vec rest = vec_fma(r2, vec_fma(r2, high, vec_line(r, 0.166665435f, 0.499999982f)), r);
    return vec_fma(power, rest + 1.0f, vec_splat(addend));
}

INLINE vec vec_exp(vec x) { return vec_exp_plus(x, 0); }

/* e^2x - 1 for 0 <= x <= 10, without the cancellation near 0. It works in powers of 2, which is
 * quicker. The digits that this loses at large x are those that tanh rounds away. */
INLINE vec vec_expm1_of_twice(vec x) {
    vec power, n = nearest_power(x, 2 * LOG2_E, &power);
    vec r = vec_fma(x, vec_splat(2 * LOG2_E), -n), r2 = r * r;
    /* A minimax fit of (2^r - 1) / r. */
    vec high = vec_fma(r2, vec_line(r, 0.000154035127f, 0.00133907359f),
                       vec_line(r, 0.0096182375f, 0.0555035743f));
    vec ratio = vec_fma(r2, high, vec_line(r, 0.240226498f, 0.693147188f));
    return vec_fma(power * r, ratio, power - 1.0f);
}

/* ln x for a normal x above 0. */
INLINE vec vec_log(vec x) {
    /* x = 2^n * m with m between sqrt(1/2) and sqrt(2); ln m = 2 atanh((m - 1) / (m + 1)). */
    bits biased = (vec_bits(x) + (0x3F800000u - 0x3F3504F3u)) >> 23; /* n + 127 */
    vec m = vec_from_bits(vec_bits(x) - ((biased - 127u) << 23));
    vec n = vec_from_bits(biased | 0x4B000000u) - (8388608.0f + 127);
    vec s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
    vec series = vec_fma(s2, vec_line(s2, 2.0f / 9, 2.0f / 7), vec_splat(2.0f / 5));
    series = vec_fma(s2, vec_fma(s2, series, vec_splat(2.0f / 3)), vec_splat(2));
    return vec_fma(n, vec_splat(LN2_HIGH + LN2_LOW), s * series);
}

/* ln(1 + x) for 0 <= x <= 1. The second term puts back what rounding 1 + x loses. */
INLINE vec vec_log1p(vec x) {
    vec sum = x + 1.0f;
    return vec_log(sum) + (x - (sum - 1.0f));
}

#endif
