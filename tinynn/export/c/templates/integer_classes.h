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

/* The softmax. No class gets 0, and the likeliest gets the remainder of 10000. */
tnn_KERNEL void tnn_probabilities(tnn_value *logits, int best, tnn_real *out)
{
    unsigned *const y = (unsigned *)logits, top = y[best], left = 10000;
    uint32_t sum = 0;
    for (unsigned *at = y; at < y + tnn_OUTPUTS; sum += *at++) {
        const unsigned gap = top - *at, drop = gap * tnn_FACTOR;
        *at = gap > 4095 / tnn_FACTOR ? 0 : (unsigned)tnn_mantissa(drop & 255) >> (drop >> 8);
    }
    const uint16_t inverse = (uint16_t)((9999 - tnn_OUTPUTS) * (uint32_t)65536 / sum);
    for (int o = 0; o < tnn_OUTPUTS; o++) {
        const unsigned share = (unsigned)((uint32_t)y[o] * inverse >> 16) + 1;
        out[o] = (tnn_real)share / (tnn_WHOLE ? 1 : 10000);
        if (o != best) left -= share;
    }
    out[best] = (tnn_real)left / (tnn_WHOLE ? 1 : 10000);
}

tnn_FUNCTION void tnn_predict(const tnn_real *x, tnn_real *out)
{
    tnn_value values[tnn_VALUES];
    tnn_probabilities(values + tnn_VALUES - tnn_OUTPUTS, tnn_likeliest(x, values), out);
}
