/* Fills values[tnn_VALUES] with the features, and then with each layer's outputs. */
tnn_KERNEL void tnn_fill_values(const tnn_real *x, tnn_value *values)
{
    const int8_t *w = tnn_weights;
    const int16_t *bias = tnn_biases;
    const tnn_sizes_type *size = tnn_sizes;
    tnn_value *out = values + tnn_FEATURES;
    tnn_sizes_type inputs = tnn_FEATURES;
    tnn_encode(x, values);
    do {
        const tnn_sizes_type outputs = tnn_READ(tnn_sizes_type, ++size);
        tnn_value *const first = out;
        for (tnn_sizes_type left = outputs; left; left--, w += inputs) {
            const tnn_value sum = tnn_neuron(w, values, inputs, tnn_READ(int16_t, bias++));
            *out++ = sum < 0 && size != tnn_sizes + tnn_DEPTH ? 0 : sum;
        }
        values = first, inputs = outputs;
    } while (size != tnn_sizes + tnn_DEPTH);
}
