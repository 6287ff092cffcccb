/* Decimal text to the nearest double, exactly and in any locale. */
#ifndef TINYNN_CSV_NUMBER_H
#define TINYNN_CSV_NUMBER_H

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "csv.h"
#include "csv_bytes.h"

enum {
    EXACT_DIVISION = FLT_EVAL_METHOD == 0, /* x87 rounds twice */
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

/* Eight bytes as the values of digits; and the top bit of the first, at least, that is no digit. */
static inline uint64_t load_digits(const char *p) { return load8(p) ^ EACH_BYTE * '0'; }
static inline uint64_t non_digits(uint64_t bytes)
{
    return (bytes | (bytes + EACH_BYTE * (128 - 10))) & EACH_BYTE * 128;
}

/* The number that eight digits make: joined in pairs, in fours, then all. */
static inline uint64_t join_digits(uint64_t bytes)
{
    bytes = (bytes * (10 * 256 + 1)) >> 8 & 0x00FF00FF00FF00FFu;
    bytes = (bytes * (100 * 65536 + 1)) >> 16 & 0x0000FFFF0000FFFFu;
    return (bytes * (10000 * 4294967296u + 1)) >> 32;
}

/* read_digits for the long runs after a decimal mark. */
static inline const char *read_many_digits(const char *p, const char *end, uint64_t *digits)
{
    for (; end - p >= 8 && !non_digits(load_digits(p)); p += 8)
        *digits = *digits * 100000000 + join_digits(load_digits(p));
    return read_digits(p, digits);
}

/* digits * power from the top 64 bits of the product, after Eisel and Lemire. Those bits are
 * short by less than 4, so they settle the rounding unless they lie that near a tie: then 0. */
static inline int round_product(uint64_t digits, CsvPower power, double *value)
{
    int zeros = 63 - highest_bit(digits);
    uint64_t top = high_product(digits << zeros, power.digits);
    int low = !(top >> 63);
    top <<= low;
    if ((top & 0x7FF) - (0x400 - 4) <= 4)
        return 0;
    int exponent = 1023 + 127 + power.shift - zeros - low;
    /* The significand's leading 1, and any carry from rounding, add to the exponent. */
    uint64_t bits = ((uint64_t)(exponent - 1) << 52) + (top >> 11) + (top >> 10 & 1);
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

/* digits / 10^decimals. Both are exact as doubles, so the quotient is correctly rounded. */
static inline double divided(uint64_t digits, ptrdiff_t decimals)
{
    static const double TENS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    return (double)(int64_t)digits / TENS[decimals];
}

/* The nearest double to the `count` digits between p and end, times 10^exponent. */
static inline double nearest(const char *p, const char *end, ptrdiff_t count, uint64_t digits,
                             int exponent, const CsvPower *powers)
{
    /* Some longer numbers would fit too, but then a column of them would branch both ways. */
    if (EXACT_DIVISION && count <= DBL_DIG && exponent <= 0 && exponent >= -EXACT_POWER)
        return divided(digits, -exponent);
    for (; count > EXACT_DIGITS && (*p == '0' || !is_digit(*p)); p++)
        count -= *p == '0';
    if (count <= EXACT_DIGITS && abs(exponent) <= CSV_MAX_POWER) {
        double value = 0;
        if (digits == 0 || round_product(digits, powers[CSV_MAX_POWER + exponent], &value))
            return value;
    }
    return round_slowly(p, end, exponent);
}

/* Signs are random, so a branch here would be mispredicted. */
static inline double with_sign(double size, uint64_t negative)
{
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits |= negative << 63;
    memcpy(&size, &bits, sizeof bits);
    return size;
}

/* The tag of a number with one mark, which might part thousands if it stands where they would. */
static inline unsigned tag_of(char mark, const char *first, ptrdiff_t whole, ptrdiff_t decimals)
{
    int unsure = (decimals == 3) & (whole >= 1) & (whole <= 3) & (*first != '0');
    return (unsigned)CSV_POINT << ((mark != '.') + 2 * unsure);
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
    *tag = CSV_PLAIN;
    if (is_mark(*p, commas)) {
        const char *mark = p;
        p = read_many_digits(p + 1, end, &digits);
        decimals = p - mark - 1;
        if (*mark == ',' && !(whole && decimals))
            return NULL;
        *tag = tag_of(*mark, first, whole, decimals);
        if (*tag >= CSV_POINT_UNSURE && is_mark(*p, commas)) { /* it did part thousands */
            *tag = *mark == '.' ? CSV_COMMA : CSV_POINT;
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
        *tag = CSV_PLAIN; /* 1.5e3 has one reading, whatever the column's other cells have */
    }
    exponent -= (int)decimals;
    *value = with_sign(nearest(first, last, whole + decimals, digits, exponent, powers), negative);
    return p;
}

/* Two short cuts for cells such as -12.345 whose end is known. Neither has a branch that depends on
 * the digits. They look up to 8 bytes past `stop`, and return the tag, or 0 to decline. */

/* One to eight bytes, after the sign. */
static ALWAYS_INLINE unsigned read_short_number(const char *p, const char *stop, double *size)
{
    uint64_t bytes = load_digits(p) << (64 - 8 * (stop - p)), others = non_digits(bytes);
    if (!others) {
        *size = (double)(int64_t)join_digits(bytes);
        return CSV_PLAIN;
    }
    ptrdiff_t decimals = 7 - (lowest_bit(others) >> 3), whole = stop - p - 1 - decimals;
    if (others & (others - 1) || !is_mark(p[whole], 1) || !decimals || !whole)
        return 0;
    /* The bytes before the mark close up over it. */
    bytes = (bytes & ((others >> 7) - 1)) << 8 | (bytes & (0 - (others << 1)));
    *size = divided(join_digits(bytes), decimals);
    return tag_of(p[whole], p, whole, decimals);
}

/* More bytes, with any mark among the first eight. */
static inline unsigned read_long_number(const char *p, const char *stop, const CsvPower *powers,
                                        double *size)
{
    static const uint32_t TENS[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint64_t bytes = load_digits(p), others = 0;
    ptrdiff_t whole = lowest_bit(non_digits(bytes) | 1ull << 63) >> 3;
    int marked = is_mark(p[whole], 1);
    ptrdiff_t count = stop - p - marked, decimals = marked ? count - whole : 0;
    if (!whole || count > EXACT_DIGITS)
        return 0;
    uint64_t digits = join_digits(bytes << (64 - 8 * whole));
    const char *rest = p + whole + marked;
    for (; stop - rest > 8; rest += 8) {
        others |= non_digits(bytes = load_digits(rest));
        digits = digits * TENS[8] + join_digits(bytes);
    }
    bytes = load_digits(rest) << (64 - 8 * (stop - rest));
    if (others | non_digits(bytes))
        return 0;
    digits = digits * TENS[stop - rest] + join_digits(bytes);
    *size = nearest(p, stop, count, digits, (int)-decimals, powers);
    return marked ? tag_of(p[whole], p, whole, decimals) : CSV_PLAIN;
}

static ALWAYS_INLINE unsigned read_plain_number(const char *p, const char *stop,
                                                const CsvPower *powers, double *value)
{
    uint64_t negative = *p == '-';
    double size = 0;
    p += negative;
    unsigned tag = stop - p > 8 ? read_long_number(p, stop, powers, &size)
                   : stop > p && EXACT_DIVISION ? read_short_number(p, stop, &size)
                                                : 0;
    *value = with_sign(size, negative);
    return tag;
}

#endif
