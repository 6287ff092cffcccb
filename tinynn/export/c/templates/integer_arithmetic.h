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
