/* SplitMix64, the engine's only random number generator. */
#ifndef TNN_RANDOM_H
#define TNN_RANDOM_H

#include <stdint.h>

static inline uint64_t random_mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
    return bits ^ (bits >> 31);
}

static inline uint64_t random_next(uint64_t *state) {
    return random_mix(*state += 0x9E3779B97F4A7C15u);
}

/* In [0, 1), with as many bits as a float holds. */
static inline double random_fraction(uint64_t *state) {
    return (double)(random_next(state) >> 40) / (1 << 24);
}

/* In [0, bound), for a bound below 2^32. */
static inline uint32_t random_below(uint64_t *state, uint64_t bound) {
    return (uint32_t)(((random_next(state) >> 32) * bound) >> 32);
}

#endif
