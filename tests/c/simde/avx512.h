/* Lets the AVX-512 kernels run on an AVX2 CPU. scripts/portability.py includes this in a copy of
 * isa/avx512.c, in place of its TARGET: SIMDe then supplies the 512-bit intrinsics. One that
 * the kernels take up must be added at the end, or that build fails to compile. */
#define TARGET "avx2,fma"

#pragma clang attribute push(__attribute__((target(TARGET))), apply_to = function)

#include <simde/x86/avx512/setzero.h> /* first: insert.h uses it without including it */

#include <simde/x86/avx512/cast.h>
#include <simde/x86/avx512/insert.h>
#include <simde/x86/avx512/madd.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/unpackhi.h>
#include <simde/x86/avx512/unpacklo.h>

/* SIMDe's would round twice. */
static inline simde__m512 emulated_fmadd(simde__m512 a, simde__m512 b, simde__m512 c) {
    for (int lane = 0; lane < 16; lane++) c[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
    return c;
}

/* Only ever asked for _CMP_NEQ_UQ. */
static inline uint16_t emulated_unequal(simde__m512 a, simde__m512 b) {
    uint16_t chosen = 0;
    for (int lane = 0; lane < 16; lane++) chosen |= (uint16_t)((a[lane] != b[lane]) << lane);
    return chosen;
}

/* SIMDe 0.7 lacks these three. */
static inline simde__m512 emulated_rsqrt14(simde__m512 x) {
    for (int lane = 0; lane < 16; lane++) x[lane] = 1 / __builtin_sqrtf(x[lane]);
    return x;
}

static inline simde__m512 emulated_maskz_loadu(uint16_t chosen, const float *from) {
    simde__m512 x = {0};
    for (int lane = 0; lane < 16; lane++)
        if (chosen >> lane & 1) x[lane] = from[lane];
    return x;
}

static inline __m256 emulated_extractf32x8(simde__m512 x, int half) {
    __m256 part;
    memcpy(&part, (const float *)&x + 8 * half, sizeof part);
    return part;
}

#pragma clang attribute pop

#undef _mm512_cmp_ps_mask
#undef _mm512_extractf32x8_ps
#undef _mm512_insertf32x4
#define _mm512_castps128_ps512 simde_mm512_castps128_ps512
#define _mm512_castps512_ps256 simde_mm512_castps512_ps256
#define _mm512_cmp_ps_mask(a, b, test) emulated_unequal(a, b)
#define _mm512_extractf32x8_ps emulated_extractf32x8
#define _mm512_fmadd_ps emulated_fmadd
#define _mm512_insertf32x4 simde_mm512_insertf32x4
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define _mm512_maskz_loadu_ps emulated_maskz_loadu
#define _mm512_max_ps simde_mm512_max_ps
#define _mm512_min_ps simde_mm512_min_ps
#define _mm512_set1_epi32 simde_mm512_set1_epi32
#define _mm512_set1_ps simde_mm512_set1_ps
#define _mm512_rsqrt14_ps emulated_rsqrt14
#define _mm512_unpackhi_ps simde_mm512_unpackhi_ps
#define _mm512_unpacklo_ps simde_mm512_unpacklo_ps
