/* `vec` is LANES floats that +, -, * and / work on at once. This file holds all that differs
 * between CPUs; the stub that includes it sets LANES. A comparison gives a `mask`.
 *
 * vec_fma(a, b, c) is a * b + c, rounded once where the CPU can. Nothing else is ever fused.
 * vec_estimate_rsqrt(x) is 1 / sqrt(x) to 11 bits or more.
 * vec_min(bound, x) and vec_max(bound, x) pass a NaN in x on. */
#ifndef TNN_VEC_H
#define TNN_VEC_H

#include "platform/common.h"

#if LANES == 1

typedef float vec;
typedef uint32_t bits;
typedef int mask;
#define REGISTERS 16
INLINE vec vec_splat(float x) { return x; }
INLINE vec vec_fma(vec a, vec b, vec c) { return a * b + c; }
INLINE vec vec_min(vec bound, vec x) { return bound < x ? bound : x; }
INLINE vec vec_max(vec bound, vec x) { return bound > x ? bound : x; }
INLINE vec vec_estimate_rsqrt(vec x) { return 1 / sqrtf(x); }
INLINE vec vec_select(mask where, vec yes, vec no) { return where ? yes : no; }
INLINE float vec_first(vec x) { return x; }
INLINE float vec_sum(vec x) { return x; }

#else

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef uint32_t bits __attribute__((vector_size(4 * LANES)));
typedef int32_t mask __attribute__((vector_size(4 * LANES)));
typedef float quad __attribute__((vector_size(16)));

#if LANES == 16
#define X86(name) _mm512_##name##_ps
#define REGISTERS 32
#elif LANES == 8
#define X86(name) _mm256_##name##_ps
#define REGISTERS 16
#elif defined(TNN_X86)
#define X86(name) _mm_##name##_ps
#define REGISTERS 16
#else
#define REGISTERS 32
#endif

#ifdef X86
INLINE vec vec_splat(float x) { return X86(set1)(x); }
INLINE vec vec_min(vec bound, vec x) { return X86(min)(bound, x); }
INLINE vec vec_max(vec bound, vec x) { return X86(max)(bound, x); }
#if LANES == 16
INLINE vec vec_estimate_rsqrt(vec x) { return X86(rsqrt14)(x); }
#else
INLINE vec vec_estimate_rsqrt(vec x) { return X86(rsqrt)(x); }
#endif
INLINE vec vec_zip_low(vec a, vec b) { return X86(unpacklo)(a, b); }
INLINE vec vec_zip_high(vec a, vec b) { return X86(unpackhi)(a, b); }
#if LANES == 4
INLINE vec vec_fma(vec a, vec b, vec c) { return a * b + c; }
INLINE quad quad_from_doubles(const double *x) {
    return _mm_movelh_ps(_mm_cvtpd_ps(_mm_loadu_pd(x)), _mm_cvtpd_ps(_mm_loadu_pd(x + 2)));
}
#else
INLINE vec vec_fma(vec a, vec b, vec c) { return X86(fmadd)(a, b, c); }
INLINE quad quad_from_doubles(const double *x) { return _mm256_cvtpd_ps(_mm256_loadu_pd(x)); }
#endif
#else
INLINE vec vec_splat(float x) { return vdupq_n_f32(x); }
INLINE vec vec_min(vec bound, vec x) { return vminq_f32(bound, x); }
INLINE vec vec_max(vec bound, vec x) { return vmaxq_f32(bound, x); }
INLINE vec vec_estimate_rsqrt(vec x) {
    vec rough = vrsqrteq_f32(x);
    return rough * vrsqrtsq_f32(x * rough, rough);
}
INLINE vec vec_zip_low(vec a, vec b) { return vzip1q_f32(a, b); }
INLINE vec vec_zip_high(vec a, vec b) { return vzip2q_f32(a, b); }
INLINE vec vec_fma(vec a, vec b, vec c) { return vfmaq_f32(c, a, b); }
INLINE quad quad_from_doubles(const double *x) {
    return vcvt_high_f32_f64(vcvt_f32_f64(vld1q_f64(x)), vld1q_f64(x + 2));
}
#endif

/* vec_join lays LANES / 4 quads side by side; vec_fold adds them up again. */
#if LANES == 16
INLINE vec vec_join(const quad *parts) {
    vec x = _mm512_insertf32x4(_mm512_castps128_ps512(parts[0]), parts[1], 1);
    return _mm512_insertf32x4(_mm512_insertf32x4(x, parts[2], 2), parts[3], 3);
}
INLINE quad vec_fold(vec x) {
    __m256 half = _mm512_castps512_ps256(x) + _mm512_extractf32x8_ps(x, 1);
    return _mm256_castps256_ps128(half) + _mm256_extractf128_ps(half, 1);
}
#elif LANES == 8
INLINE vec vec_join(const quad *parts) { return _mm256_set_m128(parts[1], parts[0]); }
INLINE quad vec_fold(vec x) { return _mm256_castps256_ps128(x) + _mm256_extractf128_ps(x, 1); }
#else
INLINE vec vec_join(const quad *parts) { return parts[0]; }
INLINE quad vec_fold(vec x) { return x; }
#endif

INLINE vec vec_select(mask where, vec yes, vec no) {
    return (vec)((where & (mask)yes) | (~where & (mask)no));
}
INLINE float vec_first(vec x) { return x[0]; }
INLINE float vec_sum(vec x) {
    quad four = vec_fold(x);
    quad two = four + (quad){four[2], four[3], four[2], four[3]};
    return two[0] + two[1];
}

#endif

/* memcpy is how C spells an unaligned load or a change of type; each becomes one instruction. */
INLINE vec vec_load(const float *from) {
    vec x;
    memcpy(&x, from, sizeof x);
    return x;
}
/* For a vector that is used several times. Compilers would rather load it again for each use. */
INLINE vec vec_load_once(const float *from) {
    vec x = vec_load(from);
#if LANES == 8
    __asm__("" : "+x"(x));
#endif
    return x;
}
INLINE void vec_store(float *to, vec x) { memcpy(to, &x, sizeof x); }
INLINE bits vec_bits(vec x) {
    bits raw;
    memcpy(&raw, &x, sizeof raw);
    return raw;
}
INLINE vec vec_from_bits(bits raw) {
    vec x;
    memcpy(&x, &raw, sizeof x);
    return x;
}

INLINE vec vec_zero(void) { return vec_splat(0); }
INLINE vec vec_abs(vec x) { return vec_from_bits(vec_bits(x) & 0x7FFFFFFFu); }
INLINE vec vec_where(mask where, vec x) { return vec_select(where, x, vec_zero()); }

/* 0, 1, 2, ... */
INLINE vec vec_lane_numbers(void) {
    static const float numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return vec_load(numbers);
}
INLINE mask vec_lanes_below(size_t count) { return vec_lane_numbers() < (float)(int)count; }

/* The first `count` < LANES floats, then zeros. Reads nothing past them. */
INLINE vec vec_load_some(const float *from, size_t count) {
#if LANES == 16
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
#elif LANES == 8
    return _mm256_maskload_ps(from, (__m256i)vec_lanes_below(count));
#elif LANES == 4
    return (vec){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
#else
    return count ? *from : 0;
#endif
}

/* Bit i is set unless lane i is zero. */
INLINE uint32_t vec_nonzero(vec x) {
#if LANES == 1
    return x != 0;
#elif LANES == 16
    return _mm512_cmp_ps_mask(x, vec_zero(), _CMP_NEQ_UQ);
#elif defined(X86)
    return (uint32_t)X86(movemask)((vec)(x != 0.0f));
#else
    return vaddvq_u32((bits)(x != 0.0f) & (bits){1, 2, 4, 8});
#endif
}

/* sums[i] = the sum of x[i]'s lanes, for four vectors at little more than the cost of one. */
INLINE void vec_sum_four(const vec *x, float *sums) {
#if LANES == 1
    memcpy(sums, x, 4 * sizeof *x);
#else
    vec even = vec_zip_low(x[0], x[2]) + vec_zip_high(x[0], x[2]);
    vec odd = vec_zip_low(x[1], x[3]) + vec_zip_high(x[1], x[3]);
    quad four = vec_fold(vec_zip_low(even, odd) + vec_zip_high(even, odd));
    memcpy(sums, &four, sizeof four);
#endif
}

/* Finite where both are, so that one check does for two. */
INLINE vec vec_both(vec a, vec b) { return vec_fma(a, vec_zero(), b); }

/* Keeps `check` at zero while x is finite, and makes it NaN for good once x is not. */
INLINE vec vec_check_finite(vec check, vec x) {
    return vec_from_bits(vec_bits(check) | vec_bits(x - x));
}
INLINE bool vec_check_passed(vec check) { return !vec_nonzero(check); }

#endif
