/* Returns the place of the first highest logit. */
tnn_INLINE int tnn_highest(const tnn_value *y, int count)
{
    int best = 0;
    for (int o = 1; o < count; o++) best = y[o] > y[best] ? o : best;
    return best;
}

/* The exponential of a logit that is `gap` below the highest. All of them add up within 16 bits. */
tnn_INLINE unsigned tnn_share(unsigned gap, unsigned factor, int halvings)
{
    return gap > 4095 / factor ? 0 : tnn_decay(gap * factor) >> halvings;
}

/* Turns logits, which it overwrites, into shares of 16384. The likeliest gets the remainder. */
tnn_INLINE void tnn_share_out(unsigned *y, int count, int best, unsigned factor, int halvings,
    tnn_real *out)
{
    unsigned left = 16384;
    if (count == 2) { /* the same, in less code */
        const unsigned share = tnn_share(y[best] - y[1 - best], factor, halvings);
        left -= (unsigned)tnn_fraction(share, share + 16385);
        out[1 - best] = (tnn_real)(16384 - left);
    } else {
        unsigned *at, highest = y[best], sum = 1;
        for (at = y; at < y + count; sum += *at++) *at = tnn_share(highest - *at, factor, halvings);
        y[best] = 0;
        for (int o = 0; o < count; o++) {
            const unsigned share = (unsigned)tnn_fraction(y[o], sum);
            out[o] = (tnn_real)share, left -= share;
        }
    }
    out[best] = (tnn_real)left;
}
