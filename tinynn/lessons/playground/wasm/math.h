/* Stands in for <math.h>, since the WebAssembly has no C library.
 *
 * The browser supplies exp. It calls that one directly, and any other import through JavaScript,
 * which is slower. Worked out in double, both functions are as exact as a float can hold. */
double exp(double x);

static inline float expf(float x) { return exp(x); }

static inline float tanhf(float x) {
    if (-1e-4f < x && x < 1e-4f) return x; /* the formula would lose these in rounding */
    return 1 - 2 / (exp(2.0 * x) + 1);
}
