/* Hidden layers use the rational forms, which are quicker. Those from tnn_relu on take quads. */
enum tnn_activation {
    tnn_identity, tnn_step, tnn_softmax, tnn_sigmoid, tnn_silu,
    tnn_relu, tnn_tanh, tnn_rational_sigmoid, tnn_rational_silu
};

tnn_INLINE float tnn_clip(float z, float low, float high)
{
    z = z < low ? low : z;
    return z > high ? high : z;
}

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

/* A pass of its own: inside the next loops, its comparisons would stop them being vectorised. */
tnn_KERNEL void tnn_clip_quads(float *z, int quads, float limit)
{
    for (int i = 0; i < 4 * quads; i++) z[i] = tnn_clip(z[i], -limit, limit);
}

tnn_KERNEL void tnn_tanh_quads(float *z, int quads)
{
    tnn_clip_quads(z, quads, 9.5f);
    for (int i = 0; i < 4 * quads; i++) {
        const float r = tnn_half_tanh(z[i]);
        z[i] = (r + r) / (1.0f + r * r);
    }
}

tnn_KERNEL void tnn_sigmoid_quads(float *z, int quads)
{
    tnn_clip_quads(z, quads, 19.0f);
    for (int i = 0; i < 4 * quads; i++) {
        const float r = tnn_half_tanh(0.5f * z[i]);
        z[i] = (1.0f + r) * (1.0f + r) / (2.0f + 2.0f * r * r);
    }
}

/* `z` has room for a whole number of quads, which are vectors of four. */
tnn_INLINE void tnn_activate(enum tnn_activation kind, float *z, int count)
{
    const int quads = (count + 3) / 4;
    for (int i = count; i < 4 * quads && kind >= tnn_relu; i++) z[i] = 0.0f;
    if (kind == tnn_step)
        for (int i = 0; i < count; i++) z[i] = z[i] >= 0.0f ? 1.0f : z[i] < 0.0f ? 0.0f : z[i];
    if (kind == tnn_sigmoid || kind == tnn_silu)
        for (int i = 0; i < count; i++) z[i] = (kind == tnn_silu ? z[i] : 1) / (1 + tnn_exp(-z[i]));
    if (kind == tnn_softmax) {
        float top = z[0], sum = 0.0f;
        for (int i = 1; i < count; i++) top = z[i] > top ? z[i] : top;
        for (int i = 0; i < count; i++) sum += z[i] = tnn_exp(z[i] - top);
        for (int i = 0; i < count; i++) z[i] /= sum;
    }
    if (kind == tnn_relu)
        for (int i = 0; i < 4 * quads; i++) z[i] = z[i] < 0.0f ? 0.0f : z[i];
    if (kind == tnn_rational_sigmoid) tnn_sigmoid_quads(z, quads);
    if (kind == tnn_tanh) tnn_tanh_quads(z, quads);
    for (int quad = 0; quad < quads && kind == tnn_rational_silu; quad++, z += 4) {
        float gate[4];
        for (int i = 0; i < 4; i++) gate[i] = z[i];
        tnn_sigmoid_quads(gate, 1);
        for (int i = 0; i < 4; i++) gate[i] *= z[i];
        for (int i = 0; i < 4; i++) z[i] = z[i] < -19.0f ? 0.0f : gate[i];
    }
}
