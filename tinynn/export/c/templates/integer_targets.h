tnn_FUNCTION void tnn_predict(const tnn_real *x, tnn_real *out)
{
    tnn_value values[tnn_VALUES + 1];
    const tnn_value *const y = values + tnn_VALUES - tnn_OUTPUTS;
    tnn_fill_values(x, values);
    for (int o = 0; o < tnn_OUTPUTS; o++) {
        const int32_t product = (int32_t)y[o] * tnn_READ(int16_t, tnn_factors + o);
        out[o] = (tnn_real)tnn_link(product, tnn_READ(int8_t, tnn_shifts + o),
            tnn_READ(tnn_offsets_type, tnn_offsets + o), tnn_FLOORED(o), tnn_LOGGED(o),
            tnn_CEILING);
#if !tnn_WHOLE
        out[o] /= tnn_READ(tnn_real, tnn_output_scales + o);
#endif
    }
}
