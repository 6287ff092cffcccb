/* A layer is computed a block of neurons at a time, with each neuron's sum in its own variable.
 * The sums then stay in registers on a microcontroller, and become vectors on a desktop. */
#define tnn_SIXTEEN(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) \
    DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15)
#define tnn_START(k) tnn_number s##k = k < width ? tnn_FLOAT(w + k) : 0;
#define tnn_ADD(k) if (k < width) s##k += v * tnn_FLOAT(w + k);
#define tnn_STORE(k) if (k < width) out[k] = s##k;

/* The sums of `width` neurons. Like every kernel, it returns the end of the weights that it read.
 * `volatile` steers compilers into vectorising across the neurons, not the inputs. */
tnn_INLINE const float *tnn_block(const float *w, const volatile tnn_number *in, int inputs,
    tnn_number *out, int width)
{
    tnn_SIXTEEN(tnn_START)
    do {
        const tnn_number v = *in++;
        w += width;
        tnn_SIXTEEN(tnn_ADD)
    } while (--inputs > 0);
    tnn_SIXTEEN(tnn_STORE)
    return w + width;
}

/* One neuron's sum, in Python's order. */
tnn_INLINE const float *tnn_neuron(const float *w, const tnn_number *in, int inputs,
    tnn_number *out)
{
    const tnn_number bias = tnn_FLOAT(w++);
    tnn_number sum = 0;
    for (int i = 0; i < inputs; i++) sum += in[i] * tnn_FLOAT(w++);
    *out = sum + bias;
    return w;
}

/* The same as four partial sums, which need not wait for each other. */
tnn_KERNEL const float *tnn_long_neuron(const float *w, const tnn_number *in, int inputs,
    tnn_number *out)
{
    const tnn_number bias = tnn_FLOAT(w++);
    tnn_number s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    for (; inputs >= 4; inputs -= 4, in += 4, w += 4) {
        s0 += in[0] * tnn_FLOAT(w);     s1 += in[1] * tnn_FLOAT(w + 1);
        s2 += in[2] * tnn_FLOAT(w + 2); s3 += in[3] * tnn_FLOAT(w + 3);
    }
    tnn_number sum = (s0 + s2) + (s1 + s3);
    for (; inputs > 0; inputs--) sum += *in++ * tnn_FLOAT(w++);
    *out = sum + bias;
    return w;
}

#define tnn_DENSE(width) \
    tnn_KERNEL const float *tnn_dense##width(const float *w, const tnn_number *in, int inputs, \
        tnn_number *out) \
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
