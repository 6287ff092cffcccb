/* The number of a row's series, or -1 for a new one. `series_keys` is sorted. */
tnn_INLINE long tnn_series(const tnn_real *x)
{
#if tnn_KEYS
    for (long low = 0, high = tnn_SERIES; low < high;) {
        const long middle = (low + high) / 2;
        int order = 0;
        for (int key = 0; key < tnn_KEYS && !order; key++) {
            const tnn_real v = tnn_input(x, tnn_READ(int32_t, tnn_key_inputs + key));
            const tnn_real own = tnn_READ(tnn_real, tnn_series_keys + middle * tnn_KEYS + key);
            order = v == own ? 0 : v > own ? 1 : -1;
        }
        if (!order) return middle;
        if (order > 0) low = middle + 1;
        else high = middle;
    }
    return -1;
#else
    (void)x;
    return 0;
#endif
}

/* A row's time since the last training row of its series or, for a new one, of the table. */
tnn_INLINE tnn_real tnn_since_the_end(const tnn_real *x, long series)
{
    return tnn_AHEAD(x) - (series < 0 ? 0 : tnn_READ(tnn_real, tnn_series_ends + series));
}

/* The series of a row that comes after that series' end, or else -1, as for a blank time. */
tnn_INLINE long tnn_later_series(const tnn_real *x)
{
    const long series = tnn_series(x);
    return tnn_since_the_end(x, series) > 0 ? series : -1;
}

/* Carries the networks' mean `y` on from the series' own level, along its slope. */
tnn_INLINE void tnn_follow(const tnn_real *x, const tnn_number *features, tnn_number *y)
{
    const long series = tnn_later_series(x);
    for (int o = 0; o < tnn_LAST && series >= 0; o++) {
        const tnn_number slope = tnn_FLOAT(tnn_series_slopes + series * tnn_LAST + o);
        y[o] = tnn_NETWORKS_WEIGHT * y[o] + slope * (tnn_number)tnn_since_the_end(x, series);
        y[o] += tnn_FLOAT(tnn_series_levels + series * tnn_LAST + o);
        for (int i = 0; i < tnn_FEATURES; i++)
            y[o] += tnn_FLOAT(tnn_later_weights + (long)o * tnn_FEATURES + i) * features[i];
    }
}

/* Does the same for `row`, the derivatives of output `o` by the readings. */
tnn_INLINE void tnn_follow_slopes(const tnn_real *x, int o, tnn_real *row)
{
    const long series = tnn_later_series(x);
    tnn_number weights[tnn_FEATURES];
    if (series < 0) return;
    for (int i = 0; i < tnn_INPUTS; i++) row[i] *= (tnn_real)tnn_NETWORKS_WEIGHT;
    for (int i = 0; i < tnn_FEATURES; i++)
        weights[i] = tnn_FLOAT(tnn_later_weights + (long)o * tnn_FEATURES + i);
    tnn_encode(x, weights, row);
    tnn_ADD_TO_THE_TIME(row, (tnn_real)tnn_FLOAT(tnn_series_slopes + series * tnn_LAST + o))
}
