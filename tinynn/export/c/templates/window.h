/* Holds the sums of the window in progress. Once that is whole, `x` holds its features. */
typedef struct tnn_window {
    uint16_t count; /* of samples so far. Set it to 0 to start the window again. */
#if !tnn_SHARES_RAM /* features of 64 bits would outgrow the sums that they replace */
    tnn_channel channels[tnn_SUMMED];
    tnn_real x[tnn_INPUTS];
#else
#ifdef __GNUC__
    __extension__ /* C99 lacks unnamed members, but its compilers have them */
#endif
    union {
        tnn_channel channels[tnn_SUMMED];
        tnn_real x[tnn_INPUTS];
    };
#endif
#if defined(__cplusplus) && __cplusplus >= 201103L /* or `= {0}` would draw a warning */
    constexpr tnn_window(int = 0) : count(0), tnn_ZEROED {}
#endif
} tnn_window;

/* A sample as a whole number of 32 bits. */
tnn_INLINE int32_t tnn_whole_sample(tnn_real value, tnn_real scale)
{
    value *= scale;
#ifdef tnn_NEAREST
    if (tnn_ABSOLUTE(value) < (tnn_real)2147483647) return (int32_t)tnn_NEAREST(value);
#else
    if (value == (int32_t)value) return (int32_t)value;
#endif
    return value < 0 ? -2147483647 : 2147483647;
}

/* Writes the features that have a bit in `wanted` to `x`, and returns their end. They take less
 * room than one channel's sums, so they never overwrite those of a later channel. */
tnn_KERNEL tnn_real *tnn_write_features(const tnn_channel *channel, uint8_t gain, uint32_t wanted,
    tnn_real *x)
{
    int32_t features[tnn_channel_features];
    tnn_finish_channel(channel, tnn_WINDOW, gain, features);
    for (const int32_t *feature = features; wanted; feature++, wanted >>= 1)
        if (wanted % 2) *x++ = (tnn_real)*feature;
    return x;
}

/* tnn_EACH_CHANNEL gives these each channel's constants, which so need no table. */
#define tnn_READING(input, scale, shift) (tnn_whole_sample(sample[input], scale) >> shift)
#define tnn_START_ONE(place, input, scale, shift, gain, wanted) \
    tnn_start_channel(w->channels + place, tnn_READING(input, scale, shift), gain);
#define tnn_ADD_ONE(place, input, scale, shift, gain, wanted) \
    if (tnn_is_blank(sample[input])) return w->count = 0; \
    level = tnn_level_of(w->channels + place, tnn_READING(input, scale, shift), gain); \
    tnn_add_level(w->channels + place, level, w->count);
#define tnn_WRITE_ONE(place, input, scale, shift, gain, wanted) \
    x = tnn_write_features(w->channels + place, gain, wanted, x);

/* What only a few samples need stays out of line, so that the others save fewer registers. */
tnn_KERNEL void tnn_start_window(tnn_window *w, const tnn_real *sample)
{
    tnn_EACH_CHANNEL(tnn_START_ONE)
}

/* Returns 1 if it was the last quarter. */
tnn_KERNEL int tnn_end_quarter(tnn_window *w)
{
    const int quarter = tnn_quarter_ending(w->count, tnn_WINDOW);
    if (quarter >= 0) {
        for (tnn_channel *c = w->channels; c < w->channels + tnn_SUMMED; c++)
            c->quarters[quarter] = c->total;
        return 0;
    }
    tnn_real *x = w->x;
    tnn_EACH_CHANNEL(tnn_WRITE_ONE)
    w->count = 0;
    return 1;
}

tnn_FUNCTION int tnn_push(tnn_window *w, const tnn_real *sample)
{
    uint16_t level;
    if (++w->count == 1) tnn_start_window(w, sample);
    tnn_EACH_CHANNEL(tnn_ADD_ONE)
    if (w->count < tnn_WINDOW && tnn_quarter_ending(w->count, tnn_WINDOW) < 0) return 0;
    return tnn_end_quarter(w);
}
