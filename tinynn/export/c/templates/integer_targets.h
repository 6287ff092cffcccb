tnn_FUNCTION void tnn_predict(const tnn_real *x, tnn_real *out)
{
    tnn_value values[tnn_VALUES + 1];
    const tnn_value *const y = values + tnn_VALUES - tnn_OUTPUTS;
    tnn_fill_values(x, values);
    for (int o = 0; o < tnn_OUTPUTS; o++) {
        const int32_t product = (int32_t)y[o] * tnn_READ(int16_t, tnn_factors + o);
        tnn_whole value = product >> tnn_READ(int8_t, tnn_shifts + o);
        if (tnn_LOGGED(o) && value > tnn_CEILING) value = tnn_CEILING;
        value += tnn_READ(tnn_offsets_type, tnn_offsets + o);
        if (value < 0 && (tnn_FLOORED(o) || tnn_LOGGED(o))) value = 0;
        if (tnn_LOGGED(o)) { /* 2^(value / 256), up to 2^30 */
            const unsigned drop = value > 30 * 256 ? 0 : 30 * 256 - (unsigned)value;
            value = (int32_t)tnn_decay(drop & 255) << 15 >> (drop >> 8);
        }
        out[o] = (tnn_real)value;
#if !tnn_WHOLE
        out[o] /= tnn_READ(tnn_real, tnn_output_scales + o);
#endif
    }
}
