/* Splits delimited UTF-8 text into cells, reads the plain numbers and stores each other text once.
 * What the cells mean is decided in Python. A text must end with '\n' and hold no NUL. */
#ifndef TINYNN_CSV_H
#define TINYNN_CSV_H

#include <stddef.h>
#include <stdint.h>

/* cdef begin */
typedef enum {
    CSV_OK,
    CSV_FULL,        /* the columns have no room for another row */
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

typedef enum { CSV_SKIP, CSV_KEEP_NUMBERS, CSV_KEEP_TEXT } CsvMode;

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
    double *values; /* (capacity,), the caller's */
    uint8_t *tags;  /* (capacity,), the caller's */
    CsvMode mode;
    unsigned seen; /* all tags, joined */
    CsvTexts texts;
} CsvColumn;

typedef struct {
    size_t offset;  /* of the next row in the text; on failure, of the row at fault */
    int64_t line;   /* its line number */
    size_t cells;   /* in the row last read */
    char separator; /* ' ' means any run of spaces and tabs, and '\n' that there is one column */
} CsvCursor;

typedef struct {
    CsvColumn *columns;
    size_t width, required; /* columns, and how many of them a row must reach */
    int64_t *lines;         /* (capacity,): where each row starts */
    size_t rows, capacity;
    size_t empty_rows, trailing_empty_rows; /* passed over in all, and since the last row */
    const CsvPower *powers;                 /* from -CSV_MAX_POWER to CSV_MAX_POWER */
} CsvTable;

/* Append the text's rows to the table, from the cursor on. */
CsvStatus csv_scan(const char *text, size_t length, CsvCursor *cursor, CsvTable *table);

/* Copy the first `most` cells of one row to out (length bytes), each followed by a NUL. */
CsvStatus csv_split(const char *text, size_t length, CsvCursor *cursor, size_t most, char *out,
                    size_t *written);

void csv_free_texts(CsvColumn *columns, size_t width);
/* cdef end */

#endif
