/* e^z to 1e-14, as 2^k e^r. The exp of most small C libraries would bring in static RAM. */
tnn_INLINE double tnn_exp_in_range(double z)
{
#if defined(__SIZEOF_DOUBLE__) && __SIZEOF_DOUBLE__ == 4
    return exp(z);
#else
    union { double value; uint64_t bits; } power;
    power.value = z * 1.4426950408889634 + 6755399441055744.0; /* 1.5 * 2^52 rounds it to k */
    const int32_t k = (int32_t)((power.bits + 1023) & 2047) - 1023;
    const double r = z - (double)k * 0.6931471805599453, s = r * r;
    /* The even and odd terms of Taylor's series, which need not wait for each other. */
    const double even = 1 + s * (1.0 / 2 + s * (1.0 / 24 + s * (1.0 / 720
                        + s * (1.0 / 40320 + s * (1.0 / 3628800)))));
    const double odd = 1 + s * (1.0 / 6 + s * (1.0 / 120 + s * (1.0 / 5040
                       + s * (1.0 / 362880 + s * (1.0 / 39916800)))));
    power.bits = (power.bits + 1023) << 52;
    return power.value * (even + r * odd);
#endif
}

tnn_FUNCTION double tnn_exp(double z)
{
    return tnn_exp_in_range(tnn_clip(z, -700, 700));
}

#define tnn_SATURATED 40.0 /* beyond this, a sigmoid is 0 or 1 to within rounding */

tnn_KERNEL void tnn_tanh_quads(double *z, int quads)
{
    tnn_clip_quads(z, quads, tnn_SATURATED / 2);
    for (int i = 0; i < 4 * quads; i++) z[i] = 2 / (1 + tnn_exp_in_range(-2 * z[i])) - 1;
}

tnn_KERNEL void tnn_sigmoid_quads(double *z, int quads)
{
    tnn_clip_quads(z, quads, tnn_SATURATED);
    for (int i = 0; i < 4 * quads; i++) z[i] = 1 / (1 + tnn_exp_in_range(-z[i]));
}
