/* Returns the place of the first highest logit. They are the last tnn_OUTPUTS of `values`. */
tnn_KERNEL int tnn_likeliest(const tnn_real *x, tnn_value *values)
{
    tnn_value *const y = values + tnn_VALUES - tnn_OUTPUTS;
    int best = 0;
    tnn_fill_values(x, values);
    if (tnn_LAST < tnn_OUTPUTS) y[0] = 0; /* of two classes, the network gives the second alone */
    for (int o = 1; o < tnn_OUTPUTS; o++) best = y[o] > y[best] ? o : best;
    return best;
}

tnn_FUNCTION int tnn_classify(const tnn_real *x)
{
    tnn_value values[tnn_VALUES + 1];
    return tnn_likeliest(x, values);
}

/* The exponential of a logit that is `gap` below the highest. All of them add up within 16 bits. */
tnn_INLINE unsigned tnn_share(unsigned gap)
{
    return gap > 4095 / tnn_FACTOR ? 0 : tnn_decay(gap * tnn_FACTOR) >> tnn_HALVINGS;
}

/* The likeliest class gets the remainder of 16384. */
tnn_KERNEL void tnn_softmax(const tnn_real *x, tnn_value *values, tnn_real *out)
{
    unsigned *const y = (unsigned *)values + tnn_VALUES - tnn_OUTPUTS, left = 16384;
    const int best = tnn_likeliest(x, values);
#if tnn_OUTPUTS == 2 /* the same, in less code */
    const unsigned share = tnn_share(y[best] - y[1 - best]);
    left -= (unsigned)tnn_fraction(share, share + 16385);
    out[1 - best] = (tnn_real)(16384 - left);
#else
    unsigned *at, highest = y[best], sum = 1;
    for (at = y; at < y + tnn_OUTPUTS; sum += *at++) *at = tnn_share(highest - *at);
    y[best] = 0;
    for (int o = 0; o < tnn_OUTPUTS; o++) {
        const unsigned share = (unsigned)tnn_fraction(y[o], sum);
        out[o] = (tnn_real)share, left -= share;
    }
#endif
    out[best] = (tnn_real)left;
}

tnn_FUNCTION void tnn_predict(const tnn_real *x, tnn_real *out)
{
    tnn_value values[tnn_VALUES + 1];
    tnn_softmax(x, values, out);
    for (int o = 0; o < tnn_OUTPUTS && !tnn_WHOLE; o++) out[o] /= 16384;
}
