/* Returns the end of the tables. A neuron does the interpolation, with two values as weights. */
tnn_INLINE const int8_t *tnn_encode(const tnn_real *x, tnn_value *features)
{
    const int8_t *at = tnn_data;
    tnn_count left = 0, row = 0, count = 0;
    tnn_value *const shares = features + tnn_FEATURES; /* spare until the layers write there */
    for (int number = 0; features < shares;) {
        if (!left) {
            row = tnn_locate(x, at, tnn_WHOLE ? 0 : number++, shares + 1);
            shares[0] = 16384 - shares[1];
            count = tnn_COUNT(at, 2), left = tnn_COUNT(at, 3);
            at += 4 * sizeof(tnn_count) + count * sizeof(tnn_knot);
        }
        *features++ = tnn_neuron(at + row, shares, 2, 0);
        at += count + 1, left--;
    }
    return at;
}

/* Fills `values` with the features, and then with each layer's outputs. It needs room for one more.
 * In `data`, a layer has its neurons' count, and each one's bias and weights. */
tnn_KERNEL void tnn_fill_values(const tnn_real *x, tnn_value *values)
{
    const int8_t *at = tnn_encode(x, values);
    tnn_value *in = values, *out = values + tnn_FEATURES;
    tnn_count inputs = 0, left = 0;
    do {
        if (!left) {
            in += inputs;
            inputs = (tnn_count)(out - in), left = tnn_COUNT(at, 0);
            at += sizeof(tnn_count);
        }
        const int16_t bias = (int16_t)tnn_unpack(at, 0, 2);
        const tnn_value sum = tnn_neuron(at += 2, in, inputs, bias);
        *out = sum < 0 && out < values + tnn_VALUES - tnn_LAST ? 0 : sum; /* ReLU, if hidden */
        at += inputs, left--;
    } while (++out < values + tnn_VALUES);
}
