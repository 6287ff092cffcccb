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
        const int16_t bias = (int16_t)tnn_number(at, 0, 2);
        const tnn_value sum = tnn_neuron(at += 2, in, inputs, bias);
        *out = sum < 0 && out < values + tnn_VALUES - tnn_LAST ? 0 : sum; /* ReLU, if hidden */
        at += inputs, left--;
    } while (++out < values + tnn_VALUES);
}
