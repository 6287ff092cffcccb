enum { tnn_curve, tnn_cycle, tnn_category };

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
#if defined(__LP64__) || defined(_WIN64) /* a large CPU has room for a bisection */
    for (int left = (int)count, half; (half = left >> 1) > 0; left -= half) {
        const int step = half & -(reading >= tnn_KNOT(half)); /* no branch to mispredict */
        knots += (size_t)step * sizeof high, row = (tnn_count)((int)row + step);
    }
    low = high = tnn_KNOT(0);
#endif
    for (; row < count && reading >= (high = tnn_KNOT(1)); row++) knots += sizeof high, low = high;
    if (category) return reading == low ? row : count;
    if (row < count && reading > low) {
        tnn_span part = (tnn_span)reading - (tnn_span)low, gap = (tnn_span)high - (tnn_span)low;
        while (sizeof high > 2 && gap >> 8 >> 8) part >>= 1, gap >>= 1; /* 16 bits divide faster */
        *share = tnn_fraction((unsigned)part, (unsigned)gap);
    }
    return row;
}
