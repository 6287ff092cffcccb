/* e^z to 2e-7. The expf of most small C libraries would bring in errno, and so static RAM. */
tnn_FUNCTION float tnn_exp(float z)
{
#ifdef __AVR__
    return (float)expf(z);
#else
    union { float value; int32_t bits; } power;
    z = tnn_clip(z, -87.0f, 88.0f);
    power.value = z * 1.442695f + 12582912.0f; /* 1.5 * 2^23 leaves the rest in the lowest bits */
    const int32_t k = (power.bits & 0x7FFFFF) - 0x400000;
    const float r = z - (float)k * 0.693359375f + (float)k * 2.1219444e-4f, s = r * r;
    power.bits = ((k + 127) & 255) << 23;
    return power.value * (1.0f + r + s * (0.49999231f + r * 0.16667114f
                                          + s * (0.041890116f + r * 0.0083125250f)));
#endif
}

/* r = tanh(z / 2) for |z| <= 9.5. tanh(z) = 2r / (1 + r^2) and sigmoid(2z) = (1 + r)^2 / (2 + 2r^2)
 * flatten out as r nears 1, so this short minimax fit gives them to 2e-7. */
tnn_INLINE float tnn_half_tanh(float z)
{
    const float s = z * z;
    return z * (0.5f + s * (0.014881392f + s * 5.7011624e-05f))
           / (1.0f + s * (0.11309607f + s * (0.0012054056f + s * 1.224345e-06f)));
}

tnn_KERNEL void tnn_tanh_quads(float *z, int quads)
{
    tnn_clip_quads(z, quads, 9.5f);
    for (int i = 0; i < 4 * quads; i++) {
        const float r = tnn_half_tanh(z[i]);
        z[i] = (r + r) / (1.0f + r * r);
    }
}

#define tnn_SATURATED 19.0f /* beyond this, a sigmoid is 0 or 1 to within rounding */

tnn_KERNEL void tnn_sigmoid_quads(float *z, int quads)
{
    tnn_clip_quads(z, quads, tnn_SATURATED);
    for (int i = 0; i < 4 * quads; i++) {
        const float r = tnn_half_tanh(0.5f * z[i]);
        z[i] = (1.0f + r) * (1.0f + r) / (2.0f + 2.0f * r * r);
    }
}
