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
    tnn_value values[tnn_VALUES];
    return tnn_likeliest(x, values);
}

/* Replaces the logits with probabilities. The likeliest gets the remainder of 16384. */
tnn_KERNEL void tnn_softmax(unsigned *y, int best)
{
    unsigned *at, *const top = y + best, highest = *top, sum = 1, left = 16384;
    for (at = y; at < y + tnn_OUTPUTS; sum += *at++) {
        const unsigned gap = highest - *at;
        *at = gap > 4095 / tnn_FACTOR ? 0 : tnn_decay(gap * tnn_FACTOR) >> tnn_HALVINGS;
    }
    do {
        at--;
        left -= *at = (unsigned)tnn_fraction((tnn_span)*at, (tnn_span)sum);
    } while (at > y);
    *top += left;
}

tnn_FUNCTION void tnn_predict(const tnn_real *x, tnn_real *out)
{
    tnn_value values[tnn_VALUES], *const y = values + tnn_VALUES - tnn_OUTPUTS;
    tnn_softmax((unsigned *)y, tnn_likeliest(x, values));
    for (int o = 0; o < tnn_OUTPUTS; o++) out[o] = (tnn_real)y[o] / (tnn_WHOLE ? 1 : 16384);
}
