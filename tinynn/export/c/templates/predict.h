/* From the networks' mean `y` to output `o` in the user's units, and its derivative by `y`. */
tnn_INLINE tnn_real tnn_in_units(int o, tnn_number y, tnn_real *slope)
{
#if tnn_TARGETS
    *slope = tnn_READ(tnn_real, tnn_target_scales + o);
    if (tnn_LOGGED(o)) {
        const tnn_real grown = *slope * (tnn_real)tnn_exp(y > tnn_CAP ? tnn_CAP : y);
        *slope = y > tnn_CAP ? 0 : grown;
        return grown;
    }
    const tnn_real value = tnn_READ(tnn_real, tnn_target_centers + o) + *slope * (tnn_real)y;
    return tnn_FLOORED(o) && value < 0 ? (*slope = 0) : value;
#else
    (void)o;
    *slope = 1;
    return (tnn_real)y;
#endif
}

/* The networks' inputs. `spare` has room for them. */
tnn_INLINE const tnn_number *tnn_features_of(const tnn_real *x, tnn_number *spare)
{
#if tnn_USED
    tnn_encode(x, spare, NULL);
#else
    if (sizeof *x == sizeof *spare) return (const tnn_number *)(const void *)x;
    for (int i = 0; i < tnn_FEATURES; i++) spare[i] = (tnn_number)x[i];
#endif
    return spare;
}

/* Layers write to `odd` and `even` by turns. */
#define tnn_LAYER(activation, inputs, outputs, width, kernel, rest, rest_kernel) \
    tnn_SUMS(inputs, outputs, width, kernel, rest, rest_kernel) \
    tnn_activate(tnn_##activation, out, outputs); \
    in = out; \
    out = out == odd ? even : odd;
#define tnn_NETWORK(count, layers) \
    for (int member = 0; member < count; member++) { \
        const tnn_number *in = features; \
        tnn_number *out = odd; \
        layers \
        for (int o = 0; o < tnn_LAST; o++) y[o] = tnn_MEMBERS > 1 ? y[o] + in[o] : in[o]; \
    }

/* The mean of the networks' outputs. */
tnn_INLINE void tnn_mean(const tnn_real *x, tnn_number *y)
{
    tnn_number spare[tnn_FEATURES], odd[tnn_ODD], even[tnn_EVEN];
    const tnn_number *const features = tnn_features_of(x, spare);
    const float *w = tnn_weights;
    for (int o = 0; o < tnn_LAST && tnn_MEMBERS > 1; o++) y[o] = 0;
    tnn_NETWORKS(tnn_NETWORK, tnn_LAYER)
    for (int o = 0; o < tnn_LAST && tnn_MEMBERS > 1; o++) y[o] /= tnn_MEMBERS;
#if tnn_FORECASTS
    tnn_follow(x, features, y);
#endif
}

tnn_FUNCTION void tnn_predict(const tnn_real *x, tnn_real *out)
{
    const int binary = tnn_LAST < tnn_OUTPUTS; /* the networks give the second class alone */
    tnn_number y[tnn_LAST];
    tnn_real slope;
    tnn_mean(x, y);
    for (int o = 0; o < tnn_LAST; o++) out[binary + o] = tnn_in_units(o, y[o], &slope);
    if (binary) out[0] = 1 - out[binary];
}
