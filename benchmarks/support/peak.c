/* Enough independent multiply-add chains to fill every pipe. Returns the FLOPs done. */
typedef float vec __attribute__((vector_size(4 * LANES)));

#ifdef __aarch64__
enum { CHAINS = 24 };
#else
enum { CHAINS = 12 };
#endif
enum { ROUNDS = 1000000 };

volatile float source = 0.5f, sink;

double multiply_adds(void) {
    vec factor = source - (vec){0}, term = source - (vec){0}, chains[CHAINS];
    for (int i = 0; i < CHAINS; i++) chains[i] = factor * (float)i;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 24
        for (int i = 0; i < CHAINS; i++) chains[i] = chains[i] * factor + term;
    }
    for (int i = 1; i < CHAINS; i++) chains[0] += chains[i];
    for (int lane = 0; lane < LANES; lane++) sink = chains[0][lane];
    return 2.0 * LANES * CHAINS * ROUNDS;
}
