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

/* Replaces the logits with probabilities. The likeliest gets the remainder of 16384. */
tnn_KERNEL void tnn_softmax(unsigned *y, int best)
{
    unsigned *const top = y + best, left = 16384;
#if tnn_OUTPUTS == 2 /* the same, in less code */
    unsigned *const other = y + 1 - best, share = tnn_share(*top - *other);
    left -= *other = (unsigned)tnn_fraction(share, share + 16385);
#else
    unsigned *at, highest = *top, sum = 1;
    for (at = y; at < y + tnn_OUTPUTS; sum += *at++) *at = tnn_share(highest - *at);
    for (at = y; at < y + tnn_OUTPUTS; at++)
        if (at != top) left -= *at = (unsigned)tnn_fraction(*at, sum);
#endif
    *top = left;
}

tnn_FUNCTION void tnn_predict(const tnn_real *x, tnn_real *out)
{
    tnn_value values[tnn_VALUES + 1], *const y = values + tnn_VALUES - tnn_OUTPUTS;
    tnn_softmax((unsigned *)y, tnn_likeliest(x, values));
    for (int o = 0; o < tnn_OUTPUTS; o++) out[o] = (tnn_real)y[o] / (tnn_WHOLE ? 1 : 16384);
}
