/* A layer is computed a block of neurons at a time, with each neuron's sum in its own variable.
 * The sums then stay in registers on a microcontroller, and become vectors on a desktop. */
#define tnn_SIXTEEN(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) \
    DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)
#define tnn_START(k) float s##k = k < width ? tnn_READ(float, w + k) : 0.0f;
#define tnn_ADD(k) if (k < width) s##k += v * tnn_READ(float, w + k);
#define tnn_STORE(k) if (k < width) out[k] = s##k;

/* The sums of `width` neurons. Like every kernel, it returns the end of the weights that it read.
 * `volatile` steers compilers into vectorising across the neurons, not the inputs. */
tnn_INLINE const float *tnn_block(const float *w, const volatile float *in, int inputs,
    float *out, int width)
{
    tnn_SIXTEEN(tnn_START)
    do {
        const float v = *in++;
        w += width;
        tnn_SIXTEEN(tnn_ADD)
    } while (--inputs > 0);
    tnn_SIXTEEN(tnn_STORE)
    return w + width;
}

/* One neuron's sum, in Python's order. */
tnn_INLINE const float *tnn_neuron(const float *w, const float *in, int inputs, float *out)
{
    const float bias = tnn_READ(float, w++);
    float sum = 0.0f;
    for (int i = 0; i < inputs; i++) sum += in[i] * tnn_READ(float, w++);
    *out = sum + bias;
    return w;
}

/* The same as four partial sums, which need not wait for each other. */
tnn_KERNEL const float *tnn_long_neuron(const float *w, const float *in, int inputs, float *out)
{
    const float bias = tnn_READ(float, w++);
    float s0 = 0.0f, s1 = 0.0f, s2 = 0.0f, s3 = 0.0f;
    for (; inputs >= 4; inputs -= 4, in += 4, w += 4) {
        s0 += in[0] * tnn_READ(float, w);     s1 += in[1] * tnn_READ(float, w + 1);
        s2 += in[2] * tnn_READ(float, w + 2); s3 += in[3] * tnn_READ(float, w + 3);
    }
    float sum = (s0 + s2) + (s1 + s3);
    for (; inputs > 0; inputs--) sum += *in++ * tnn_READ(float, w++);
    *out = sum + bias;
    return w;
}

#define tnn_DENSE(width) \
    tnn_KERNEL const float *tnn_dense##width(const float *w, const float *in, int inputs, \
        float *out) \
    { \
        return width == 1 ? tnn_neuron(w, in, inputs, out) : tnn_block(w, in, inputs, out, width); \
    }
tnn_WIDTHS(tnn_DENSE)

/* Fills `out` from `in` and moves `w` on: blocks of `width` neurons, then of `rest`. */
#define tnn_SUMS(inputs, outputs, width, kernel, rest, rest_kernel) \
    for (int i = 0; i < outputs - outputs % width; i += width) \
        w = tnn_##kernel(w, in, inputs, out + i); \
    for (int i = outputs - outputs % width; i < outputs; i += rest) \
        w = tnn_##rest_kernel(w, in, inputs, out + i);
