/* Dates and amounts in any spelling. A column's texts have few shapes, so Python's patterns run
 * once for each shape, and tell this file where the digits stand. */
#include <math.h>

#include "csv_number.h"
#include "csv_texts.h"

enum { LONGEST_SHAPE = 256 }; /* bytes; no value is longer */

int64_t csv_find_shapes(const char *texts, size_t length, size_t count, uint32_t *shapes, char *out)
{
    for (size_t i = 0; i < length; i++)
        out[i] = is_digit(texts[i]) ? '0' : texts[i];
    memset(out + length, 0, SHORT_TEXT);
    static const char LONG[SHORT_TEXT] = "a long text";
    CsvTexts distinct = {0};
    int64_t place = 0;
    for (const char *shape = out; count-- && place >= 0;) {
        size_t bytes = strlen(shape), fits = bytes <= LONGEST_SHAPE;
        place = place_of(&distinct, fits ? shape : LONG, fits ? bytes : strlen(LONG), 0);
        *shapes++ = (uint32_t)place;
        shape += bytes + 1;
    }
    int64_t written = place < 0 ? -1 : (int64_t)distinct.size;
    if (written > 0)
        memcpy(out, distinct.bytes, distinct.size);
    csv_free_texts(&distinct, 1);
    return written;
}

void csv_read_amounts(const char *texts, size_t count, const uint32_t *shapes,
                      const CsvAmountForm *forms, const CsvPower *powers, double *values,
                      uint8_t *tags)
{
    for (size_t i = 0; i < count; i++, texts += strlen(texts) + 1) {
        const CsvAmountForm *form = &forms[shapes[i]];
        char bare[sizeof form->prefix + 64 + 1], *end = bare;
        for (const char *p = form->prefix; *p; p++)
            *end++ = *p;
        for (uint64_t kept = form->kept; kept; kept &= kept - 1)
            *end++ = texts[lowest_bit(kept)];
        *end = '\n';
        unsigned tag;
        if (read_number(bare, end + 1, 1, powers, &values[i], &tag) != end) {
            values[i] = NAN;
            tag = CSV_TEXT;
        }
        tags[i] = (uint8_t)tag;
    }
}

static inline int number_at(const char *text, CsvDigits digits)
{
    int number = 0;
    for (int i = digits.start; i < digits.end; i++)
        number = number * 10 + text[i] - '0';
    return number;
}

/* Days since 1970, or INT64_MIN if the calendar has no such day. */
static inline int64_t day_number(int year, int month, int day)
{
    static const int BEFORE[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0));
    if (month < 1 || month > 12 || day < 1 ||
        day > BEFORE[month] - BEFORE[month - 1] + (leap & (month == 2)))
        return INT64_MIN;
    int leap_days = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400 + (leap & (month > 2));
    return year * 365 + leap_days + BEFORE[month - 1] + day - 1 - 719528; /* from the year 0 */
}

static inline int64_t read_date(const char *text, const CsvDateForm *form)
{
    int year = number_at(text, form->year), year_digits = form->year.end - form->year.start;
    if (year_digits == 2)
        year += year < 69 ? 2000 : 1900; /* as POSIX has it */
    int month = form->named_month + number_at(text, form->month);
    int64_t day = day_number(year, month, form->day.end ? number_at(text, form->day) : 1);
    int hour = number_at(text, form->hour), minute = number_at(text, form->minute);
    int second = number_at(text, form->second);
    if (!year_digits || day == INT64_MIN || minute > 59 || second > 60 ||
        hour * 60 + minute > 24 * 60 || (form->half && hour > 12))
        return INT64_MIN;
    if (form->half)
        hour = hour % 12 + 12 * (form->half - 1);
    int offset = number_at(text, form->zone_hour) * 60 + number_at(text, form->zone_minute);
    int ahead = form->named_zone * 60 + form->zone_sign * offset;
    return ((day * 24 + hour) * 60 + minute - ahead) * 60 + second;
}

void csv_read_dates(const char *texts, size_t count, const uint32_t *shapes,
                    const CsvDateForm *forms, int64_t *seconds)
{
    for (size_t i = 0; i < count; i++, texts += strlen(texts) + 1)
        seconds[i] = read_date(texts, &forms[shapes[i]]);
}
