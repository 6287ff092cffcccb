typedef int tnn_value; /* of 16 bits, in the type that the chip loads fastest */

tnn_FUNCTION tnn_value tnn_saturate(int32_t z)
{
    return z == (int16_t)z ? (int16_t)z : z < 0 ? -32767 - 1 : 32767;
}

/* bias + the sum of weight * input / 256, rounded down as every compiler's shift does. The sizes of
 * a neuron's weights add up to at most 65000, so no inputs can overflow the sum. */
tnn_KERNEL tnn_value tnn_neuron(const int8_t *w, const tnn_value *in, int count, int16_t bias)
{
    int32_t sum = (int32_t)bias * 256;
#ifdef __AVR_HAVE_MUL__ /* Two multiplications of bytes. A compiler calls a routine with four. */
    int8_t weight, byte;
    __asm__("1: lpm %[w], Z+ \n ld %[b], X+ \n mulsu %[w], %[b] \n sbc %[b], %[b] \n"
            "add %A0, r0 \n adc %B0, r1 \n adc %C0, %[b] \n adc %D0, %[b] \n"
            "ld %[b], X+ \n muls %[w], %[b] \n sbc %[b], %[b] \n"
            "add %B0, r0 \n adc %C0, r1 \n adc %D0, %[b] \n sbiw %[n], 1 \n brne 1b \n clr r1"
            : "+r"(sum), [w] "=&a"(weight), [b] "=&a"(byte), [n] "+w"(count), "+z"(w), "+x"(in)
            : : "memory");
#else
    int at = -count; /* counting up to 0 saves a comparison */
    w += count;
    do sum += (int32_t)*in++ * tnn_READ(int8_t, w + at);
    while (++at);
#endif
    return tnn_saturate(sum >> 8);
}

/* 32768 * 2^(-part / 256), to 0.4%. */
tnn_INLINE uint16_t tnn_mantissa(uint8_t part)
{
    return (uint16_t)(32768u - (uint16_t)part * (uint8_t)(86 - (22 * part >> 8)));
}
