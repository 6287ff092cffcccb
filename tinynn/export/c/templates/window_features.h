/* The features of one channel over a window, summed as its samples arrive. They are a mean, a size,
 * and ratios that say what shape and pitch the signal has, whatever its size. All is in integers,
 * so every chip gets the same ones. No sum can overflow in a window of up to 32768 samples. */
enum { tnn_lags = 4, tnn_longest_lag = 6, tnn_octaves = 5, tnn_quarters = 3 };

/* Places among a channel's features. */
enum {
    tnn_at_mean, tnn_at_deviation, tnn_at_range, tnn_at_skew, tnn_at_quarters,
    tnn_at_lags = tnn_at_quarters + tnn_quarters, tnn_at_curvature = tnn_at_lags + tnn_lags,
    tnn_at_peak, tnn_at_octaves, tnn_channel_features = tnn_at_octaves + tnn_octaves
};

/* A sample is held as a level of 15 bits. The window's first reading is put in the middle, so a
 * large offset costs no bits, and each count from there is `gain` levels: 1, 2, 4, 8 or 16. */
enum { tnn_middle_level = 16384, tnn_top_level = 32767 };

/* A sum in halves. The high one seldom changes, which saves an 8-bit chip much of the work. */
typedef struct { uint16_t low, high; } tnn_sum;

typedef struct {
    uint16_t mean; /* of the last whole block */
    tnn_sum steps; /* of the distances from one block's mean to the next */
} tnn_octave;

/* What every sample touches comes first, since an AVR reaches the first 64 bytes fastest. */
typedef struct {
    int32_t bottom; /* the reading that has level 0 */
    tnn_sum total;
    tnn_sum low_squares, high_squares; /* of the two halves of each level's square */
    uint16_t lowest, highest;
    uint16_t peak; /* the longest step */
    uint16_t recent[tnn_longest_lag]; /* the latest first */
    tnn_sum lags[tnn_lags]; /* of the distances between samples 1, 2, 3 and 6 apart */
    tnn_sum curvature; /* of the distances from a sample to the mean of its two neighbours */
    tnn_octave octaves[tnn_octaves]; /* for blocks of 2, 4, 8, 16 and 32 samples */
    tnn_sum quarters[tnn_quarters]; /* the total at the end of each of the first three */
} tnn_channel;

tnn_INLINE void tnn_add_to(tnn_sum *sum, uint16_t term)
{
    sum->low = (uint16_t)(sum->low + term);
    if (sum->low < term) sum->high++;
}

tnn_INLINE uint32_t tnn_value_of(const tnn_sum *sum)
{
    return (uint32_t)sum->high << 16 | sum->low;
}

tnn_INLINE uint16_t tnn_distance(uint16_t a, uint16_t b)
{
    const int difference = (int)a - (int)b;
    return (uint16_t)(difference < 0 ? -difference : difference);
}

tnn_INLINE uint16_t tnn_halfway(uint16_t a, uint16_t b) { return (uint16_t)((a + b) / 2); }

/* Starts a window at this reading, which must then be added like any other. */
tnn_KERNEL void tnn_start_channel(tnn_channel *c, int32_t reading, uint8_t gain)
{
    const int32_t farthest = gain > 1 ? (int32_t)1 << 25 : (int32_t)1 << 29; /* for a 30-bit mean */
    memset(c, 0, sizeof *c);
    reading = reading < -farthest ? -farthest : reading > farthest ? farthest : reading;
    c->bottom = reading - tnn_middle_level / gain;
    c->lowest = tnn_top_level;
    for (int i = 0; i < tnn_longest_lag; i++) c->recent[i] = tnn_middle_level;
}

/* A reading that is too far from the window's first gets the nearest level. */
tnn_INLINE uint16_t tnn_level_of(const tnn_channel *c, int32_t reading, uint8_t gain)
{
    if (reading < c->bottom) return 0;
    const uint32_t counts = (uint32_t)reading - (uint32_t)c->bottom;
    return (uint16_t)(counts > (uint16_t)(tnn_top_level / gain) ? tnn_top_level
                                                                : (uint16_t)counts * gain);
}

/* Halves the sampling rate again and again, as a Haar wavelet transform does. Every other sample
 * ends a block of 2, every fourth a block of 4 too, and so on. */
tnn_KERNEL void tnn_add_to_octaves(tnn_octave *octave, uint16_t mean, uint16_t earlier,
    uint16_t blocks)
{
    const tnn_octave *const end = octave + tnn_octaves;
    do {
        blocks /= 2;
        mean = tnn_halfway(mean, earlier);
        earlier = octave->mean;
        octave->mean = mean;
        if (blocks > 1) tnn_add_to(&octave->steps, tnn_distance(mean, earlier));
    } while (blocks % 2 == 0 && ++octave != end);
}

/* Takes sample number `count` of a window, from 1. */
tnn_KERNEL void tnn_add_level(tnn_channel *c, uint16_t level, uint16_t count)
{
    const uint32_t square = (uint32_t)level * level;
    tnn_add_to(&c->low_squares, (uint16_t)square);
    tnn_add_to(&c->high_squares, (uint16_t)(square >> 16));
    tnn_add_to(&c->total, level);
    if (level < c->lowest) c->lowest = level;
    if (level > c->highest) c->highest = level;

    /* Each recent level moves back a place as soon as it has been used. */
    uint16_t *const recent = c->recent;
    tnn_add_to(&c->lags[3], tnn_distance(level, recent[5]));
    recent[5] = recent[4];
    recent[4] = recent[3];
    recent[3] = recent[2];
    tnn_add_to(&c->lags[2], tnn_distance(level, recent[2]));
    recent[2] = recent[1];
    tnn_add_to(&c->lags[1], tnn_distance(level, recent[1]));
    const uint16_t last = recent[0];
    tnn_add_to(&c->curvature, tnn_distance(tnn_halfway(level, recent[1]), last));
    recent[1] = last;
    recent[0] = level;
    const uint16_t step = tnn_distance(level, last);
    tnn_add_to(&c->lags[0], step);
    if (step > c->peak) c->peak = step;

    if (count % 2 == 0) tnn_add_to_octaves(c->octaves, level, last, count);
}

/* Which of the first three quarters ends with sample number `count`, or -1. The third takes up any
 * remainder, so that the others are equally long. */
tnn_INLINE int tnn_quarter_ending(uint16_t count, uint16_t length)
{
    if (count == length / 4) return 0;
    if (count == length / 4 * 2) return 1;
    return count == length - length / 4 ? 2 : -1;
}

/* 256 * log2(value), to within 4, for a value above 0. A parabola joins the powers of two. */
tnn_KERNEL int16_t tnn_log2(uint32_t value)
{
    uint8_t whole = 31;
    for (; value < 0x1000000u; whole = (uint8_t)(whole - 8)) value <<= 8;
    uint16_t top = (uint16_t)(value >> 16);
    for (; top < 0x8000u; whole--) top = (uint16_t)(top << 1);
    const uint8_t part = (uint8_t)(top >> 7);
    const uint8_t arch = (uint8_t)((unsigned)part * (uint8_t)(255 - part) >> 8);
    return (int16_t)(whole * 256 + part + ((arch * 89 + 128) >> 8));
}

/* 256 * part / whole, towards 0 and at most 255 in size. Long division: chips may lack a divider. */
tnn_KERNEL int16_t tnn_ratio(int32_t part, uint32_t whole)
{
    uint32_t rest = (uint32_t)(part < 0 ? -part : part);
    uint8_t bits = 0;
    if (rest >= whole) rest = whole - 1;
    for (uint8_t left = 8; left; left--) {
        rest <<= 1;
        bits = (uint8_t)(bits << 1);
        if (rest >= whole) rest -= whole, bits++;
    }
    return (int16_t)(part < 0 ? -bits : bits);
}

/* The tnn_log2 of length * the standard deviation. Like every size below, the deviation is taken to
 * be at least one level, so that a flat signal has a logarithm. */
tnn_INLINE int16_t tnn_log_deviation(const tnn_channel *c, uint16_t length)
{
    const uint32_t total = tnn_value_of(&c->total);
    const uint64_t high = (uint64_t)tnn_value_of(&c->high_squares) * ((uint32_t)length << 16);
    const uint64_t low = (uint64_t)(tnn_value_of(&c->low_squares) + length) * length;
    uint64_t scatter = high + low - (uint64_t)total * total;
    int dropped_bits = 0;
    for (; scatter > 0xFFFFFFFFu; dropped_bits += 8) scatter >>= 8;
    return (int16_t)((tnn_log2((uint32_t)scatter) + 256 * dropped_bits) / 2);
}

/* Writes the tnn_channel_features of a window that has had all its `length` samples. */
tnn_INLINE void tnn_finish_channel(const tnn_channel *c, uint16_t length, uint8_t gain,
    int32_t *features)
{
    const int32_t total = (int32_t)tnn_value_of(&c->total);
    const int32_t mean = (int32_t)(((uint32_t)total + length / 2u) / length);
    features[tnn_at_mean] = c->bottom * gain + mean;

    /* Sizes are logarithms, so the difference between two of them is a ratio. */
    const uint16_t range = (uint16_t)(c->highest - c->lowest + 1u);
    const int log_length = tnn_log2(length), deviation = tnn_log_deviation(c, length);
    const int steps = tnn_log2(tnn_value_of(&c->lags[0]) + length);
    features[tnn_at_deviation] = deviation - log_length;
    features[tnn_at_range] = tnn_log2(range) + log_length - deviation;
    features[tnn_at_curvature] = tnn_log2(tnn_value_of(&c->curvature) + length) - steps;
    features[tnn_at_peak] = tnn_log2(c->peak + 1u) + log_length - steps;
    features[tnn_at_lags] = steps - deviation;
    for (int i = 1; i < tnn_lags; i++)
        features[tnn_at_lags + i] = tnn_log2(tnn_value_of(&c->lags[i]) + length) - deviation;
    for (int i = 0; i < tnn_octaves; i++) {
        const uint32_t sum = tnn_value_of(&c->octaves[i].steps) << (i + 1); /* as for each sample */
        features[tnn_at_octaves + i] = tnn_log2(sum + length) - deviation;
    }

    /* How far from the mean lie the middle of the range, and the first, second and last quarter. */
    const int32_t usual = mean * (length / 4);
    const uint32_t whole = (uint32_t)range * (length / 4u);
    const int32_t first = (int32_t)tnn_value_of(&c->quarters[0]);
    const int32_t second = (int32_t)tnn_value_of(&c->quarters[1]) - first;
    const int32_t last = total - (int32_t)tnn_value_of(&c->quarters[2]);
    features[tnn_at_skew] = tnn_ratio((int32_t)c->highest + c->lowest - 2 * mean, range);
    features[tnn_at_quarters] = tnn_ratio(first - usual, whole);
    features[tnn_at_quarters + 1] = tnn_ratio(second - usual, whole);
    features[tnn_at_quarters + 2] = tnn_ratio(last - usual, whole);
}
