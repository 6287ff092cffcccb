/* The readings' greatest distance beyond their training ranges, as a share of the range. */
tnn_INLINE tnn_number tnn_doubt(const tnn_real *x)
{
    tnn_real doubt = 0;
    for (int i = 0; i < tnn_INPUTS; i++) { /* a blank fails both comparisons */
        const tnn_real *const range = tnn_trusted + 3 * i, slope = tnn_READ(tnn_real, range + 2);
        const tnn_real below = (tnn_READ(tnn_real, range) - x[i]) * slope;
        const tnn_real above = (x[i] - tnn_READ(tnn_real, range + 1)) * slope;
        doubt = below > doubt ? below : above > doubt ? above : doubt;
    }
    return (tnn_number)doubt;
}

/* The factor on output `o`'s spread. A new category leaves all its column's features 0. */
tnn_INLINE tnn_number tnn_widening(const tnn_number *features, int o)
{
    tnn_number most = 1;
    for (int column = 0; column < tnn_USED; column++) {
        tnn_number factor = tnn_FLOAT(tnn_spread_unseen + column * tnn_OUTPUTS + o);
        for (int32_t left = tnn_READ(int32_t, tnn_spread_widths + column); left > 0; left--)
            if (*features++ != 0) factor = 1;
        if (factor > most) most = factor;
    }
    return most;
}

/* One neuron's sum. `w` has its bias and then its weights, and moves past them. */
tnn_FUNCTION tnn_number tnn_spread_sum(const float **w, const tnn_number *in, int inputs)
{
    tnn_number sum = tnn_FLOAT((*w)++);
    for (int i = 0; i < inputs; i++) sum += tnn_FLOAT((*w)++) * in[i];
    return sum;
}

tnn_FUNCTION void tnn_predict_interval(const tnn_real *x, tnn_real *low, tnn_real *high)
{
    /* A small network reads the features and the outputs, and gives each log spread. */
    tnn_number in[tnn_FEATURES + tnn_OUTPUTS], hidden[tnn_SPREAD_NEURONS];
    tnn_number *const y = in + tnn_FEATURES;
    const float *w = tnn_spread_weights;
    const tnn_number doubt = tnn_doubt(x);
    tnn_real slope;
    tnn_encode(x, in, NULL);
    tnn_mean(x, y);
    for (int n = 0; n < tnn_SPREAD_NEURONS; n++)
        hidden[n] = tnn_spread_sum(&w, in, tnn_FEATURES + tnn_OUTPUTS);
    tnn_activate(tnn_tanh, hidden, tnn_SPREAD_NEURONS);
    for (int o = 0; o < tnn_OUTPUTS; o++) {
        const tnn_number usual = tnn_exp(tnn_spread_sum(&w, hidden, tnn_SPREAD_NEURONS));
#ifdef tnn_GROWTH /* with the time since the end of training; a blank time fails the comparison */
        const tnn_number growth = tnn_GROWTH(x) > 0 ? (tnn_number)tnn_GROWTH(x) : 0;
        const tnn_number spread = usual * tnn_widening(in, o) * (1 + growth) * (1 + doubt);
#else
        const tnn_number spread = usual * tnn_widening(in, o) + doubt;
#endif
        const int relative = tnn_RELATIVE && tnn_LOGGED(o);
        for (int side = 0; side < 2; side++) {
            const tnn_number gap = tnn_FLOAT(tnn_spread_factors + 2 * o + side) * spread;
            tnn_real end = tnn_in_units(o, y[o], &slope);
            if (relative) end *= (tnn_real)tnn_exp(gap > 60 ? 60 : gap); /* within a float */
            else end += tnn_READ(tnn_real, tnn_target_scales + o) * (tnn_real)gap;
            (side ? high : low)[o] = (tnn_LOGGED(o) || tnn_FLOORED(o)) && end < 0 ? 0 : end;
        }
    }
}
