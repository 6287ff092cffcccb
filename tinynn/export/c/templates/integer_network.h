typedef int tnn_value; /* of 16 bits, in the type that the chip loads fastest */

/* bias + the sum of weight * input / 256, rounded down as every compiler's shift does. The sizes of
 * a neuron's weights add up to at most 65000, so no inputs can overflow the sum. */
tnn_KERNEL tnn_value tnn_neuron(const int8_t *w, const tnn_value *in, tnn_count count,
    int16_t bias)
{
#ifdef __AVR_HAVE_MUL__ /* Two multiplications of bytes. A compiler calls a routine with four. */
    int8_t low = 0, high = bias < 0 ? -1 : 0, weight, byte; /* the sum is high, bias, low */
    __asm__("1: lpm %[w], Z+ \n ld %[b], X+ \n mulsu %[w], %[b] \n sbc %[b], %[b] \n"
            "add %[l], r0 \n adc %A0, r1 \n adc %B0, %[b] \n adc %[h], %[b] \n"
            "ld %[b], X+ \n muls %[w], %[b] \n sbc %[b], %[b] \n"
            "add %A0, r0 \n adc %B0, r1 \n adc %[h], %[b] \n subi %A[n], 1 \n"
            ".if %[size] > 1 \n sbci %B[n], 0 \n .endif \n brne 1b \n clr r1"
            : "+r"(bias), [l] "+r"(low), [h] "+r"(high), [w] "=&a"(weight), [b] "=&a"(byte),
              [n] "+d"(count), "+z"(w), "+x"(in) : [size] "n"(sizeof count) : "memory");
    if (high == (int8_t)(bias >> 8) >> 7) return bias;
    return 32767 ^ (int8_t)(high >> 7);
#else
    int32_t sum = (int32_t)bias * 256;
    int at = -(int)count; /* counting up to 0 saves a comparison */
    w += count;
#if defined(__GNUC__) && defined(__ARM_ARCH_6M__) /* a quarter shorter than gcc's loop */
    int weight, value;
    __asm__(".syntax unified \n 1: ldrsb %[a], [%[w], %[i]] \n ldmia %[in]!, {%[b]} \n"
            "muls %[a], %[b] \n adds %0, %[a] \n adds %[i], #1 \n bne 1b"
            : "+l"(sum), [i] "+l"(at), [in] "+l"(in), [a] "=&l"(weight), [b] "=&l"(value)
            : [w] "l"(w) : "cc", "memory");
#else
    do sum += (int32_t)*in++ * tnn_READ(int8_t, w + at);
    while (++at);
#endif
    sum >>= 8;
    return sum == (int16_t)sum ? (int16_t)sum : sum < 0 ? -32767 - 1 : 32767;
#endif
}

/* 16384 * part / whole, at most 16383. Long division: small chips have no divider. */
tnn_KERNEL tnn_value tnn_fraction(unsigned part, unsigned whole)
{
    unsigned bits = 2;
    do {
        const unsigned rest = whole - part;
        bits <<= 1;
        if (part >= rest) part -= rest, bits++;
        else part <<= 1;
    } while (bits < 32768u);
    return (tnn_value)(bits - 32768u);
}

/* 32768 * 2^(-drop / 256), to 0.4%, for a drop below 4096. */
tnn_INLINE unsigned tnn_decay(unsigned drop)
{
    const uint8_t part = (uint8_t)drop;
    return (32768u - (unsigned)part * (uint8_t)(86 - (22 * part >> 8))) >> (drop >> 8);
}

enum { tnn_curve, tnn_cycle, tnn_category };

/* Number `i` of those at `at`, which have `size` bytes each, the lowest first. */
tnn_INLINE tnn_whole tnn_unpack(const int8_t *at, int i, int size)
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
#define tnn_COUNT(at, i) (tnn_count)tnn_unpack(at, i, sizeof(tnn_count))
#define tnn_KNOT(i) (tnn_knot)tnn_unpack(knots, i, sizeof(tnn_knot))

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

/* Fills `values` with the features, and then with each layer's outputs. It needs room for one more.
 * In `data`, a layer has its neurons' count, and each one's bias and weights. */
tnn_KERNEL void tnn_fill_values(const tnn_real *x, tnn_value *values)
{
    const int8_t *at = tnn_encode(x, values);
    tnn_value *in = values, *out = values + tnn_FEATURES;
    tnn_count inputs = 0, left = 0;
    do {
        if (!left) {
            in += inputs;
            inputs = (tnn_count)(out - in), left = tnn_COUNT(at, 0);
            at += sizeof(tnn_count);
        }
        const int16_t bias = (int16_t)tnn_unpack(at, 0, 2);
        const tnn_value sum = tnn_neuron(at += 2, in, inputs, bias);
        *out = sum < 0 && out < values + tnn_VALUES - tnn_LAST ? 0 : sum; /* ReLU, if hidden */
        at += inputs, left--;
    } while (++out < values + tnn_VALUES);
}
