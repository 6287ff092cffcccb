/* Stands in for <math.h>, since the WebAssembly has no C library. The browser supplies these. */
float expf(float x);
float tanhf(float x);
