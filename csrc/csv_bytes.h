/* Looking at 8 or 64 bytes of text at once: all in the scanner that differs between compilers. */
#ifndef TINYNN_CSV_BYTES_H
#define TINYNN_CSV_BYTES_H

#include <stddef.h>
#include <stdint.h>

#if defined(__SSE2__) && !defined(CSV_PORTABLE)
#include <emmintrin.h>
#endif

#ifdef __GNUC__
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#else
#define ALWAYS_INLINE inline
#define NEVER_INLINE
#define LIKELY(condition) (condition)
#endif

#define EACH_BYTE 0x0101010101010101u

/* Eight bytes, the first lowest, whatever the CPU's byte order. Compilers make it one load. */
static inline uint64_t load8(const char *text)
{
    const unsigned char *b = (const unsigned char *)text;
    return (uint64_t)b[0] | (uint64_t)b[1] << 8 | (uint64_t)b[2] << 16 | (uint64_t)b[3] << 24 |
           (uint64_t)b[4] << 32 | (uint64_t)b[5] << 40 | (uint64_t)b[6] << 48 |
           (uint64_t)b[7] << 56;
}

/* The places of the lowest and of the highest set bit. There must be one. */
#if defined(__GNUC__) && !defined(CSV_PORTABLE)
static inline int lowest_bit(uint64_t bits) { return __builtin_ctzll(bits); }
static inline int highest_bit(uint64_t bits) { return 63 - __builtin_clzll(bits); }
#else
static inline int highest_bit(uint64_t bits)
{
    int place = 0;
    for (int step = 32; step; step /= 2)
        place += (bits >> place >> step != 0) * step;
    return place;
}
static inline int lowest_bit(uint64_t bits) { return highest_bit(bits & (0 - bits)); }
#endif

/* The upper 64 bits of a * b. */
static inline uint64_t high_product(uint64_t a, uint64_t b)
{
#if defined(__SIZEOF_INT128__) && !defined(CSV_PORTABLE)
    return (uint64_t)((__uint128_t)a * b >> 64);
#else
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (uint32_t)middle) >> 32);
#endif
}

/* A bit for each of 64 bytes: whether it is the separator or '\n'. */
static inline uint64_t find_stops(const char *text, char separator)
{
    uint64_t bits = 0;
#if defined(__SSE2__) && !defined(CSV_PORTABLE)
    for (int i = 0; i < 64; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)(text + i));
        __m128i stops = _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(separator)),
                                     _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\n')));
        bits |= (uint64_t)_mm_movemask_epi8(stops) << i;
    }
#else
    const uint64_t low = EACH_BYTE * 127;
    for (int i = 0; i < 64; i += 8) {
        uint64_t bytes = load8(text + i);
        uint64_t a = bytes ^ EACH_BYTE * (unsigned char)separator, b = bytes ^ EACH_BYTE * '\n';
        uint64_t stops = ~((((a & low) + low) | a) & (((b & low) + low) | b)) & ~low;
        bits |= stops * 0x0002040810204081u >> 56 << i; /* gathers each byte's top bit */
    }
#endif
    return bits;
}

#endif
