/* Returns the likeliest class. The logits are the last tnn_OUTPUTS of `values`. */
tnn_KERNEL int tnn_likeliest(const tnn_real *x, tnn_value *values)
{
    tnn_value *const y = values + tnn_VALUES - tnn_OUTPUTS;
    tnn_fill_values(x, values);
    if (tnn_LAST < tnn_OUTPUTS) y[0] = 0; /* of two classes, the network gives the second alone */
    return tnn_highest(y, tnn_OUTPUTS);
}

tnn_FUNCTION int tnn_classify(const tnn_real *x)
{
    tnn_value values[tnn_VALUES + 1];
    return tnn_likeliest(x, values);
}

tnn_KERNEL void tnn_softmax(const tnn_real *x, tnn_value *values, tnn_real *out)
{
    unsigned *const y = (unsigned *)values + tnn_VALUES - tnn_OUTPUTS;
    tnn_share_out(y, tnn_OUTPUTS, tnn_likeliest(x, values), tnn_FACTOR, tnn_HALVINGS, out);
}

tnn_FUNCTION void tnn_predict(const tnn_real *x, tnn_real *out)
{
    tnn_value values[tnn_VALUES + 1];
    tnn_softmax(x, values, out);
    for (int o = 0; o < tnn_OUTPUTS && !tnn_WHOLE; o++) out[o] /= 16384;
}
