/* What the backward pass needs of a layer. `slopes` are its activation's. */
struct tnn_trace {
    const float *w;
    const tnn_number *slopes;
    int inputs, outputs, width, rest, softmax;
};

/* Replaces the sums `z` with the slopes of the activation, whose outputs are `a`. */
tnn_INLINE void tnn_slopes(enum tnn_activation kind, tnn_number *z, const tnn_number *a, int count)
{
    for (int i = 0; i < count; i++) {
        if (kind == tnn_identity || kind == tnn_step) z[i] = kind == tnn_identity ? tnn_ONE : 0;
        if (kind == tnn_softmax) z[i] = a[i]; /* times (i == o) - a[o], for output o */
        if (kind == tnn_relu) z[i] = a[i] > 0 ? tnn_ONE : 0;
        if (kind == tnn_sigmoid || kind == tnn_rational_sigmoid) z[i] = a[i] * (1 - a[i]);
        if (kind == tnn_tanh) z[i] = 1 - a[i] * a[i];
        if (kind == tnn_silu || kind == tnn_rational_silu)
            z[i] = a[i] + (1 - a[i]) / (1 + tnn_exp(-z[i]));
    }
}

/* Adds the derivatives of one network's output `o` by the readings to `row`. */
tnn_FUNCTION void tnn_backward(const struct tnn_trace *layers, int depth, int o,
    const tnn_real *x, tnn_real *row)
{
    tnn_number first[tnn_WIDEST], second[tnn_WIDEST], *after = first, *before = second;
    const tnn_number shared = layers[depth - 1].softmax ? layers[depth - 1].slopes[o] : 0;
    for (int i = 0; i < tnn_LAST; i++) after[i] = (i == o ? tnn_ONE : 0) - shared;
    while (depth--) {
        const struct tnn_trace *layer = layers + depth;
        const float *w = layer->w;
        for (int i = 0; i < layer->outputs; i++) after[i] *= layer->slopes[i];
        for (int i = 0; i < layer->inputs; i++) before[i] = 0;
        for (int at = 0, width = layer->width; at < layer->outputs; at += width) {
            width = at + width > layer->outputs ? layer->rest : width;
            w += width; /* the biases */
            for (int i = 0; i < layer->inputs; i++) {
                tnn_number slope = 0;
                for (int k = 0; k < width; k++) slope += after[at + k] * tnn_FLOAT(w++);
                before[i] += slope;
            }
        }
        after = before;
        before = after == first ? second : first;
    }
#if tnn_USED
    tnn_encode(x, after, row);
#else
    (void)x;
    for (int i = 0; i < tnn_INPUTS; i++) row[i] += (tnn_real)after[i];
#endif
}

#define tnn_TRACED_LAYER(activation, inputs, outputs, width, kernel, rest, rest_kernel) { \
        const enum tnn_activation kind = tnn_##activation; \
        const struct tnn_trace layer = {w, z, inputs, outputs, width, rest, kind == tnn_softmax}; \
        layers[depth++] = layer; \
        tnn_SUMS(inputs, outputs, width, kernel, rest, rest_kernel) \
        for (int i = 0; i < outputs; i++) z[i] = out[i]; \
        tnn_activate(kind, out, outputs); \
        tnn_slopes(kind, z, out, outputs); \
        z += outputs; \
        in = out; \
        out = out == odd ? even : odd; \
    }
#define tnn_TRACED_NETWORK(count, traced_layers) \
    for (int member = 0; member < count; member++) { \
        const tnn_number *in = features; \
        tnn_number *out = odd, *z = slopes; \
        int depth = 0; \
        traced_layers \
        for (int o = 0; o < tnn_LAST; o++) { \
            y[o] += in[o]; \
            tnn_backward(layers, depth, o, x, rows + o * tnn_INPUTS); \
        } \
    }

tnn_FUNCTION void tnn_jacobian(const tnn_real *x, tnn_real *jacobian)
{
    tnn_number spare[tnn_FEATURES], odd[tnn_ODD], even[tnn_EVEN];
    tnn_number slopes[tnn_NEURONS], y[tnn_LAST];
    struct tnn_trace layers[tnn_DEPTH];
    const tnn_number *const features = tnn_features_of(x, spare);
    const float *w = tnn_weights;
    tnn_real *rows = jacobian + (tnn_OUTPUTS - tnn_LAST) * tnn_INPUTS, slope;
    for (int o = 0; o < tnn_LAST; o++) y[o] = 0;
    for (long i = 0; i < (long)tnn_LAST * tnn_INPUTS; i++) rows[i] = 0;
    tnn_NETWORKS(tnn_TRACED_NETWORK, tnn_TRACED_LAYER)
    for (int o = 0; o < tnn_LAST; o++) y[o] /= tnn_MEMBERS;
#if tnn_FORECASTS
    tnn_follow(x, features, y);
#endif
    for (int o = 0; o < tnn_LAST; o++, rows += tnn_INPUTS) {
        for (int i = 0; i < tnn_INPUTS; i++) rows[i] /= tnn_MEMBERS;
#if tnn_FORECASTS
        tnn_follow_slopes(x, o, rows);
#endif
        tnn_in_units(o, y[o], &slope);
        for (int i = 0; i < tnn_INPUTS; i++) rows[i] *= slope;
    }
    for (int i = 0; i < tnn_INPUTS && tnn_LAST < tnn_OUTPUTS; i++)
        jacobian[i] = -jacobian[tnn_INPUTS + i];
}
