enum { tnn_curve, tnn_cycle, tnn_category };

tnn_INLINE tnn_whole tnn_reading(tnn_real v, int table)
{
#if tnn_WHOLE
    (void)table;
    return v;
#else
    const tnn_scaled most = (tnn_scaled)((tnn_whole)1 << (sizeof(tnn_whole) == 4 ? 30 : 52));
    tnn_scaled scaled = (tnn_scaled)v * (tnn_scaled)tnn_READ(tnn_real, tnn_reading_scales + table);
    scaled = scaled < -most ? -most : scaled > most ? most : scaled;
    return (tnn_whole)(scaled < 0 ? scaled - (tnn_scaled)0.5f : scaled + (tnn_scaled)0.5f);
#endif
}

/* 4096 * part / whole, for part < whole. Long division: small chips have no divider. */
tnn_INLINE int tnn_fraction(tnn_span part, tnn_span whole)
{
    int bits = 1;
    do {
        const tnn_span rest = (tnn_span)(whole - part);
        bits <<= 1;
        if (part >= rest) part = (tnn_span)(part - rest), bits++;
        else part = (tnn_span)(part << 1);
    } while (!(bits & 4096));
    return bits & 4095;
}

/* The knots up to the reading, or 1 if none. `share` gets how far it is to the next, of 16384. */
tnn_KERNEL tnn_layout_type tnn_locate(tnn_knot reading, const tnn_knots_type *knots,
    tnn_layout_type count, int *share)
{
    tnn_knot low = tnn_READ(tnn_knots_type, knots), high;
    tnn_layout_type row = 1;
    for (; row < count && reading >= (high = tnn_READ(tnn_knots_type, ++knots)); row++) low = high;
    if (row < count && reading > low)
        *share = 4 * tnn_fraction((tnn_span)((tnn_span)reading - (tnn_span)low),
                                  (tnn_span)((tnn_span)high - (tnn_span)low));
    return row;
}

/* Each feature of a table has a value for a blank, then one for each knot or category, and then
 * one for any other category. Between two knots, it is interpolated. */
tnn_INLINE void tnn_encode(const tnn_real *x, tnn_value *features)
{
    const tnn_layout_type *layout = tnn_layout;
    const tnn_knots_type *knots = tnn_knots;
    const tnn_codes_type *codes = tnn_codes;
    const int8_t *values = tnn_values;
    do {
        const tnn_real v = tnn_input(x, tnn_READ(tnn_layout_type, layout++));
        const tnn_layout_type kind = tnn_READ(tnn_layout_type, layout++);
        tnn_layout_type count = tnn_READ(tnn_layout_type, layout++), row = 0;
        tnn_value shares[2] = {0, 0};
        if (tnn_CATEGORIES && kind == tnn_category) {
            if (!tnn_is_blank(v))
                while (row++ < count && v != (tnn_real)tnn_READ(tnn_codes_type, codes + row - 1)) {}
            codes += count++;
        } else {
            if (!tnn_is_blank(v)) {
                tnn_whole reading = tnn_reading(v, (int)(layout - tnn_layout) / 4);
                if (tnn_CYCLES && kind == tnn_cycle) {
                    const tnn_whole period = tnn_READ(tnn_knots_type, knots + count - 1);
                    if ((reading %= period) < 0) reading += period;
                }
                if (sizeof(tnn_knot) == 2) reading = tnn_saturate((int32_t)reading);
                row = tnn_locate((tnn_knot)reading, knots, count, shares + 1);
            }
            knots += count;
        }
        shares[0] = 16384 - shares[1];
        tnn_layout_type width = tnn_READ(tnn_layout_type, layout++);
        do {
            *features++ = tnn_neuron(values + row, shares, 2, 0);
            values += count + 1;
        } while (--width);
    } while (layout < tnn_layout + 4 * tnn_TABLES);
}
