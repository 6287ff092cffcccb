/* Reads delimited UTF-8 text. csv.c finds the cells, csv_columns.c reads the plain numbers and
 * stores each other text once, csv_search.c looks through those, and csv_forms.c reads the dates
 * and amounts among them. Python decides what they mean. A text to split must end with '\n', hold
 * no NUL and be under 2 GB. */
#ifndef TINYNN_CSV_H
#define TINYNN_CSV_H

#include <stddef.h>
#include <stdint.h>

/* cdef begin */
typedef enum {
    CSV_OK,
    CSV_FULL,        /* there is no room for another row */
    CSV_OPEN_QUOTE,  /* the text ends inside quotes: call again with more */
    CSV_STRAY_QUOTE, /* quotes that span lines close in the middle of a cell */
    CSV_RAGGED,      /* a row has too few cells, or a filled one too many */
    CSV_NO_MEMORY
} CsvStatus;

/* What a cell holds. They are bits, so that a column's tags can be joined. */
enum {
    CSV_EMPTY = 1,          /* the value is NaN */
    CSV_TEXT = 2,           /* the value's bits are the text's place among the column's texts */
    CSV_PLAIN = 4,          /* 12 or 1.5e3, which say nothing of the decimal mark */
    CSV_POINT = 8,          /* 1.5 or 1,234.5 */
    CSV_COMMA = 16,         /* 1,5 or 1.234,5 */
    CSV_POINT_UNSURE = 32,  /* 1.234, read as a decimal, though the point may part thousands */
    CSV_COMMA_UNSURE = 64   /* 1,234, likewise */
};

/* 10^k is a little over digits * 2^shift, with the top bit of digits set. */
typedef struct {
    uint64_t digits;
    int shift;
} CsvPower;

enum { CSV_MAX_POWER = 64 };

typedef struct {
    uint64_t opening[2];  /* the text's first 16 bytes, then zeros: most need no other comparison */
    uint32_t hash, count; /* count is its place + 1, or 0 in an empty slot */
} CsvSlot;

/* A column's texts, in order of first appearance; csv_texts.h says when one may come twice.
 * Zero it to start. csv_free_texts releases it. */
typedef struct {
    char *bytes; /* each text is followed by a NUL */
    size_t size, room;
    size_t *starts;  /* count + 1 offsets into bytes */
    CsvSlot *slots;  /* a hash table */
    size_t count, slot_count;
    int frozen; /* the hash table takes no more texts */
} CsvTexts;

typedef struct {
    size_t offset;  /* of the next row in the text; on failure, of the row at fault */
    int64_t line;   /* its line number */
    size_t cells;   /* in the row last read */
    char separator; /* ' ' means any run of spaces and tabs, and '\n' that there is one column */
} CsvCursor;

/* Where a cell lies in the text, without its quotes or the spaces around it. */
typedef struct {
    uint32_t start, length; /* the length's top bit is set if there are pairs of quotes inside */
} CsvSpan;

typedef struct {
    CsvSpan *spans;         /* (capacity, width) */
    int64_t *lines;         /* (capacity,): where each row starts */
    size_t width, required; /* columns, and how many of them a row must reach */
    size_t count, capacity;
    size_t empty_rows, trailing_empty_rows; /* passed over in all, and since the last row */
} CsvRows;

/* Some of a table's columns. Each array has `count` items, and is the caller's. */
typedef struct {
    size_t count;
    const uint32_t *places; /* among a row's cells */
    const uint8_t *wordy;   /* whether numbers too are kept as text */
    double **values;        /* each (capacity,) */
    uint8_t *tags;          /* (count, capacity) */
    uint8_t *seen;          /* a column's tags, joined */
    CsvTexts *texts;
    size_t rows, capacity;
    const CsvPower *powers; /* from -CSV_MAX_POWER to CSV_MAX_POWER */
} CsvColumns;

/* A row of a sample, which may have any number of cells. */
typedef struct {
    int64_t line, offset, end; /* in the text */
    int64_t width, filled;     /* its cells, and those up to the last that is not empty */
    int64_t first, last;       /* where they were copied to, less the last NUL */
} CsvSampleRow;

/* A sample ends at `rows`, or past `cells` once it has `fewest_rows`. Rows are cut at `width`. */
typedef struct {
    size_t rows, fewest_rows, cells, width;
} CsvSampleSize;

/* A number in a text of a known shape: the prefix, then the characters whose bits are set. */
typedef struct {
    char prefix[8];
    uint64_t kept;
} CsvAmountForm;

typedef struct {
    uint8_t start, end;
} CsvDigits;

/* Where the parts of a date stand in a text of a known shape. With no year, it is no date. */
typedef struct {
    CsvDigits year, month, day, hour, minute, second, zone_hour, zone_minute;
    int named_month;           /* or 0 */
    int half;                  /* 0 for a clock of 24 hours, 1 for AM and 2 for PM */
    int zone_sign, named_zone; /* 1 or -1; hours ahead of UTC */
} CsvDateForm;

/* Copy any text to out (length bytes) with '\n' for each "\r\n" or '\r'. Returns the new length. */
size_t csv_end_lines(const char *text, size_t length, char *out);

/* Copy the cells of the first rows that are not empty to out (length bytes), each followed by a
 * NUL. Stops before a lone quote. Returns the number of rows. */
size_t csv_sample(const char *text, size_t length, char separator, const CsvSampleSize *size,
                  CsvSampleRow *rows, char *out);

/* Append the text's rows, from the cursor on. */
CsvStatus csv_find_cells(const char *text, size_t length, CsvCursor *cursor, CsvRows *rows);

/* Append `rows` rows of `width` spans to the columns, which must have room. */
CsvStatus csv_read_cells(const char *text, size_t length, const CsvSpan *spans, size_t rows,
                         size_t width, CsvColumns *columns);

void csv_free_texts(CsvTexts *texts, size_t count);

/* In the rest, each text is followed by a NUL, and `shapes` has an item for each. */

/* Write the places of the texts that are among the `wanted`, which are joined in the same way.
 * Returns how many there are. */
size_t csv_find_texts(const char *texts, size_t count, const char *wanted, size_t wanted_length,
                      int64_t *places);

/* Copy the texts at `count` rising places to out. Returns the bytes written. */
size_t csv_pick_texts(const char *texts, const int64_t *places, size_t count, char *out);

/* Whether the texts are ASCII, and differ in more than letter case, spacing and full stops.
 * `scratch` has 16 bytes more than they do. If memory runs out, the answer is no. */
int csv_are_unlike(const char *texts, size_t count, char *scratch);

/* A text's shape has '0' for each digit. Write the distinct ones to out (length + 16 bytes), and
 * each text's place among them. Returns the bytes written, or -1 if memory ran out. */
int64_t csv_find_shapes(const char *texts, size_t length, size_t count, uint32_t *shapes,
                        char *out);

/* A text that is no number gets NaN and CSV_TEXT. */
void csv_read_amounts(const char *texts, size_t count, const uint32_t *shapes,
                      const CsvAmountForm *forms, const CsvPower *powers, double *values,
                      uint8_t *tags);

/* Seconds since 1970 in UTC. A text that is no date gets INT64_MIN. */
void csv_read_dates(const char *texts, size_t count, const uint32_t *shapes,
                    const CsvDateForm *forms, int64_t *seconds);
/* cdef end */

#endif
