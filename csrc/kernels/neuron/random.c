/* The lessons' starting weights: the generator of tinynn/reference/generators.py. */
#include "tinynn.h"

#define MODULUS 0x7FFFFFFFu /* 2^31 - 1 */

void tnn_neuron_random(uint64_t seed, float *weights, size_t count) {
    uint64_t state = seed % MODULUS ? seed % MODULUS : 1;
    for (size_t i = 0; i < count; i++) {
        state *= 16807;
        /* 2^31 leaves a remainder of 1, so adding the high bits to the low ones divides quickly.
         * That may leave one MODULUS too many, which the next step need not wait for. */
        state = (state & MODULUS) + (state >> 31);
        int32_t remainder = (int32_t)(state > MODULUS ? state - MODULUS : state);
        weights[i] = (float)((double)remainder / MODULUS);
    }
}
