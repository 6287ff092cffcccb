/* Decimal text to the nearest double, exactly and in any locale. Included by csv.c alone. */
#ifndef TINYNN_CSV_NUMBER_H
#define TINYNN_CSV_NUMBER_H

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "csv.h"

enum {
    EXACT_DIGITS = 19, /* fit in 64 bits */
    EXACT_POWER = 22,  /* the largest power of ten that a double holds exactly */
    MAX_DIGITS = 1100  /* above any double written in full; a longer run of digits is text */
};

static inline int is_digit(char c) { return (unsigned char)(c - '0') < 10; }

static inline int is_mark(char c, int commas) { return c == '.' || (commas && c == ','); }

/* Append a run of digits to *digits, which wraps if there are too many. Returns the run's end. */
static inline const char *read_digits(const char *p, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; is_digit(*p); p++)
        sum = sum * 10 + (uint64_t)(*p - '0');
    *digits = sum;
    return p;
}

/* The same for the long runs after a decimal mark: eight bytes at a time, with no branch on
 * where among them the run ends. */
static inline const char *read_many_digits(const char *p, const char *end, uint64_t *digits)
{
    static const uint32_t TENS[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const uint64_t ones = 0x0101010101010101u;
    while (end - p >= 8) {
        uint64_t bytes = csv_load8(p) ^ ones * '0';
        uint64_t others = (bytes | (bytes + ones * (128 - 10))) & ones * 128;
        uint64_t before_first_other = ((others - 1) & ~others) >> 7 & ones;
        unsigned count = (unsigned)(before_first_other * ones >> 56);
        if (count == 0)
            return p;
        bytes <<= 8 * (8 - count);
        bytes = (bytes * 10 + (bytes >> 8)) & 0x00FF00FF00FF00FFu; /* pairs, fours, then all */
        bytes = (bytes * 100 + (bytes >> 16)) & 0x0000FFFF0000FFFFu;
        *digits = *digits * TENS[count] + (uint32_t)(bytes * 10000 + (bytes >> 32));
        p += count;
        if (others)
            return p;
    }
    return read_digits(p, digits);
}

static inline uint64_t high_product(uint64_t a, uint64_t b)
{
    uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
    uint64_t middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (uint32_t)middle) >> 32);
}

/* digits * power from the top 64 bits of the product, after Eisel and Lemire. Those bits are
 * short by less than 4, so they settle the rounding unless they lie that near a tie: then 0. */
static inline int round_product(uint64_t digits, CsvPower power, double *value)
{
    uint64_t bits;
    double rough = (double)(int64_t)(digits >> 1 | 1); /* its exponent counts the digits' bits */
    memcpy(&bits, &rough, sizeof bits);
    int zeros = 1023 + 62 - (int)(bits >> 52);
    zeros = zeros < 0 ? 0 : zeros;
    digits <<= zeros;
    int shy = !(digits >> 63); /* the conversion rounded up to a power of two */
    uint64_t top = high_product(digits << shy, power.digits);
    int low = !(top >> 63);
    top <<= low;
    if ((top & 0x7FF) - (0x400 - 4) <= 4)
        return 0;
    int exponent = 1023 + 127 + power.shift - zeros - shy - low;
    /* The significand's leading 1, and any carry from rounding, add to the exponent. */
    bits = ((uint64_t)(exponent - 1) << 52) + (top >> 11) + (top >> 10 & 1);
    memcpy(value, &bits, sizeof bits);
    return 1;
}

/* The rare hard cases. With no decimal mark in its input, strtod does not depend on the locale. */
static double round_slowly(const char *p, const char *end, int exponent)
{
    char plain[MAX_DIGITS + 16];
    size_t length = 0;
    for (; p < end; p++)
        if (is_digit(*p))
            plain[length++] = *p;
    snprintf(plain + length, sizeof plain - length, "e%d", exponent);
    return strtod(plain, NULL);
}

/* The nearest double to the `count` digits between p and end, times 10^exponent. */
static inline double nearest(const char *p, const char *end, ptrdiff_t count, uint64_t digits,
                             int exponent, const CsvPower *powers)
{
    static const double TENS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    /* Two exact doubles give a correctly rounded quotient. Longer numbers all go the other way,
     * even if some would fit, so that a column of them takes one predictable branch. */
    if (FLT_EVAL_METHOD == 0 && count <= DBL_DIG && exponent <= 0 && exponent >= -EXACT_POWER)
        return (double)(int64_t)digits / TENS[-exponent];
    for (; count > EXACT_DIGITS && (*p == '0' || !is_digit(*p)); p++)
        count -= *p == '0';
    if (count <= EXACT_DIGITS && abs(exponent) <= CSV_MAX_POWER) {
        double value = 0;
        if (digits == 0 || round_product(digits, powers[CSV_MAX_POWER + exponent], &value))
            return value;
    }
    return round_slowly(p, end, exponent);
}

/* Read the number at p, if there is one, and return its end; else NULL. A '\n' must come before
 * `end`. `commas` says whether a comma can be part of a number. */
static inline const char *read_number(const char *p, const char *end, int commas,
                                      const CsvPower *powers, double *value, unsigned *tag)
{
    uint64_t negative = *p == '-', digits = 0;
    p += negative | (*p == '+');
    const char *first = p;
    p = read_digits(p, &digits);
    ptrdiff_t whole = p - first, decimals = 0;
    *tag = CSV_WHOLE;
    if (is_mark(*p, commas)) {
        const char *mark = p;
        p = read_many_digits(p + 1, end, &digits);
        decimals = p - mark - 1;
        if (*mark == ',' && !(whole && decimals))
            return NULL;
        *tag = *mark == '.' ? CSV_POINT : CSV_COMMA;
        if (decimals == 3 && is_mark(*p, commas)) { /* the first mark parted thousands */
            if (whole < 1 || whole > 3 || *first == '0')
                return NULL;
            for (whole += 3, decimals = 0; *p == *mark; whole += 3, p += 4)
                if (read_digits(p + 1, &digits) - p != 4)
                    return NULL;
            if (is_mark(*p, commas)) {
                mark = p;
                p = read_digits(p + 1, &digits);
                decimals = p - mark - 1;
                if (!decimals)
                    return NULL;
            }
            *tag ^= CSV_POINT | CSV_COMMA;
        } else {
            int unsure = (decimals == 3) & (whole >= 1) & (whole <= 3) & (*first != '0');
            *tag <<= 2 * (unsure & ((*p | 32) != 'e'));
        }
    }
    if (whole + decimals == 0 || whole + decimals > MAX_DIGITS)
        return NULL;

    const char *last = p;
    int exponent = 0;
    if ((*p | 32) == 'e') {
        int sign = *++p == '-' ? -1 : 1;
        p += *p == '-' || *p == '+';
        if (!is_digit(*p))
            return NULL;
        for (; is_digit(*p); p++)
            exponent = exponent < 100000 ? exponent * 10 + (*p - '0') : exponent;
        exponent *= sign;
    }
    double size = nearest(first, last, whole + decimals, digits, exponent - (int)decimals, powers);
    uint64_t bits; /* signs are random, so a branch here would be mispredicted */
    memcpy(&bits, &size, sizeof bits);
    bits |= negative << 63;
    memcpy(value, &bits, sizeof bits);
    return p;
}

#endif
