enum { tnn_curve, tnn_cycle, tnn_category };

/* Number `i` of those at `at`, which have `size` bytes each, the lowest first. */
tnn_INLINE tnn_whole tnn_number(const int8_t *at, int i, int size)
{
    at += i * size;
#ifdef __AVR__
    if (size <= 4) return size == 4 ? tnn_READ(int32_t, at) : size == 2 ? tnn_READ(int16_t, at)
                                                                        : tnn_READ(int8_t, at);
#endif
    tnn_whole value = tnn_READ(int8_t, at + --size);
    while (size--) value = value * 256 + (uint8_t)tnn_READ(int8_t, at + size);
    return value;
}
#define tnn_COUNT(at, i) (tnn_count)tnn_number(at, i, sizeof(tnn_count))
#define tnn_KNOT(i) (tnn_knot)tnn_number(knots, i, sizeof(tnn_knot))

/* An input as a whole number. One that is no category's code becomes far larger than any. */
tnn_INLINE tnn_whole tnn_reading(tnn_real v, int number, int category)
{
#if tnn_WHOLE
    (void)number, (void)category;
    return v;
#else
    const tnn_scaled most = (tnn_scaled)((tnn_whole)1 << (sizeof(tnn_whole) == 4 ? 30 : 52));
    const tnn_scaled scale = (tnn_scaled)tnn_READ(tnn_scales_type, tnn_scales + number);
    tnn_scaled z = (tnn_scaled)v * scale;
    z = z < -most ? -most : z > most ? most : z;
    const tnn_whole reading = (tnn_whole)(z < 0 ? z - (tnn_scaled)0.5f : z + (tnn_scaled)0.5f);
    return category && (tnn_real)reading / (tnn_real)scale != v ? (tnn_whole)most : reading;
#endif
}

/* A table has its input, kind, knots' count and features' count; its knots; and for each feature a
 * value for a blank and one for each knot. A category's knot is its code, and the last one stands
 * for any other. Returns the place of the reading's value, and its `share` of the next one. */
tnn_KERNEL tnn_count tnn_locate(const tnn_real *x, const int8_t *table, int number,
    tnn_value *share)
{
    const int8_t *knots = table + 4 * sizeof(tnn_count);
    const tnn_count input = tnn_COUNT(table, 0), kind = tnn_COUNT(table, 1);
    const tnn_count count = tnn_COUNT(table, 2);
    const tnn_real v = tnn_input(x, input);
    const int category = tnn_CATEGORIES && kind == tnn_category;
    tnn_count row = 1;
    *share = 0;
    if (tnn_is_blank(v)) return 0;
    tnn_whole whole = tnn_reading(v, number, category);
    if (tnn_CYCLES && kind == tnn_cycle && (whole %= tnn_KNOT(count - 1)) < 0)
        whole += tnn_KNOT(count - 1);
    tnn_knot reading = (tnn_knot)whole, low = tnn_KNOT(0), high;
    if (reading != whole) reading = whole < 0 ? -tnn_BEYOND : tnn_BEYOND;
    for (; row < count && reading >= (high = tnn_KNOT(1)); row++) knots += sizeof high, low = high;
    if (category) return reading == low ? row : count;
    if (row < count && reading > low) {
        tnn_span part = (tnn_span)reading - (tnn_span)low, gap = (tnn_span)high - (tnn_span)low;
        while (sizeof high > 2 && gap >> 8 >> 8) part >>= 1, gap >>= 1; /* 16 bits divide faster */
        *share = tnn_fraction((unsigned)part, (unsigned)gap);
    }
    return row;
}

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
