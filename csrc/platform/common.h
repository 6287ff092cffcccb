/* Small helpers for all of the engine: sizes, memory, and the link to the calling thread. */
#ifndef TNN_COMMON_H
#define TNN_COMMON_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tinynn.h"

/* -DTNN_PORTABLE builds what a compiler without GNU extensions gets: one lane, and threads
 * only on Windows. */
#if defined(__GNUC__) && !defined(TNN_PORTABLE)
#define TNN_GNU 1
#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__ /* given a count, it unrolls before inlining and leaves the tiles in memory */
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif
/* Hides a value's origin, or the compiler spends registers and time to precompute its multiples. */
#define OPAQUE(value) __asm__("" : "+r"(value))
#define PREFETCH(address) __builtin_prefetch(address)
#define SHARED_LOAD(type, place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define SHARED_STORE(type, place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#else
#define TNN_GNU 0
#define INLINE static inline
#define UNROLL
#define OPAQUE(value) ((void)0)
#define PREFETCH(address) ((void)(address))
#define SHARED_LOAD(type, place) (*(const volatile type *)&(place))
#define SHARED_STORE(type, place, value) (*(volatile type *)&(place) = (value))
#endif

#ifdef _MSC_VER
#define THREAD_LOCAL __declspec(thread)
#else
#define THREAD_LOCAL _Thread_local
#endif

#if TNN_GNU && defined(__x86_64__)
#define TNN_X86 1
#include <immintrin.h>
#elif TNN_GNU && defined(__aarch64__)
#define TNN_ARM 1
#include <arm_neon.h>
#endif

enum { CACHE_LINE = 64, LINE_FLOATS = CACHE_LINE / sizeof(float) };

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t larger(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t divide_up(size_t a, size_t b) { return (a + b - 1) / b; }
static inline size_t round_up(size_t a, size_t multiple) {
    return divide_up(a, multiple) * multiple;
}

/* Where part `part` starts when `total` items are split evenly in whole multiples of `grain`. */
static inline size_t share_start(size_t total, size_t parts, size_t part, size_t grain) {
    if (part == 0) return 0;
    if (part == parts) return total;
    return (size_t)((uint64_t)divide_up(total, grain) * part / parts) * grain;
}

/* Uninitialised memory on a cache line, or NULL if it cannot be had. Free it with release(). */
static inline void *allocate(uint64_t count, size_t size) {
    if (count > (SIZE_MAX / 2) / size) return NULL;
    unsigned char *block = malloc((size_t)count * size + CACHE_LINE);
    if (!block) return NULL;
    size_t shift = CACHE_LINE - (uintptr_t)block % CACHE_LINE;
    block[shift - 1] = (unsigned char)shift;
    return block + shift;
}

static inline void release(void *memory) {
    unsigned char *start = memory;
    if (start) free(start - start[-1]);
}

static inline bool interrupted(const tnn_control *control) {
    return control && SHARED_LOAD(int, control->stop);
}

static inline void report_done(tnn_control *control, uint64_t done) {
    if (control) SHARED_STORE(size_t, control->done, (size_t)done);
}

INLINE float float_at(const void *values, size_t at, bool doubles) {
    return doubles ? (float)((const double *)values)[at] : ((const float *)values)[at];
}

/* A lone row comes unchecked, so it may be misaligned. */
static inline double matrix_at(const tnn_matrix *matrix, size_t row, size_t column) {
    size_t at = matrix->layout & TNN_BY_COLUMN ? column * matrix->rows + row
                                               : row * matrix->columns + column;
    const char *bytes = matrix->data;
    if (matrix->layout & TNN_FLOAT64) {
        double wide;
        memcpy(&wide, bytes + at * sizeof wide, sizeof wide);
        return wide;
    }
    float narrow;
    memcpy(&narrow, bytes + at * sizeof narrow, sizeof narrow);
    return narrow;
}

#endif
