/* Reads cells into columns. It takes a column at a time, since its cells are alike and the CPU can
 * then guess the branches, but only as many rows as stay in the cache. */
#include <math.h>

#include "csv_number.h"
#include "csv_texts.h"

enum { TILE_CELLS = 2048, FEWEST_TILE_ROWS = 64 };

/* One column's share of a tile of rows. */
typedef struct {
    const char *text, *end;
    const CsvSpan *spans; /* every `width`th is the column's */
    size_t width, rows, rows_before;
    double *values;
    uint8_t *tags;
    CsvTexts *texts;
} Run;

/* Whether the cell can be read where it lies, by code that looks a little past its end. */
static inline int is_in_place(const Run *run, CsvSpan span)
{
    uint64_t reach = (uint64_t)span.start + span.length + SHORT_TEXT;
    return LIKELY(reach <= (uint64_t)(run->end - run->text));
}

/* Store the place of a cell's text as its value. Returns 0 if memory ran out. */
static ALWAYS_INLINE int store_text(const Run *run, CsvSpan span, size_t row)
{
    const char *text = run->text + span.start;
    size_t length = span.length & ~QUOTE_PAIRS;
    if (!is_in_place(run, span)) {
        if (!has_room(run->texts, length))
            return 0;
        char *spare = run->texts->bytes + run->texts->size;
        length = copy_text(spare, text, length, span.length > length);
        text = spare;
    }
    int64_t place = place_of(run->texts, text, length, run->rows_before + row);
    memcpy(&run->values[row], &place, sizeof place);
    return place >= 0;
}

/* These three return the cells' tags, joined, or 0 if memory ran out. */
static NEVER_INLINE unsigned read_words(const Run *given)
{
    const Run run = *given;
    unsigned seen = 0;
    for (size_t row = 0; row < run.rows; row++) {
        CsvSpan span = run.spans[row * run.width];
        if (!span.length)
            run.values[row] = NAN;
        else if (!store_text(&run, span, row))
            return 0;
        seen |= run.tags[row] = span.length ? CSV_TEXT : CSV_EMPTY;
    }
    return seen;
}

/* Reads any cells, from row `first` up to `last`. */
static NEVER_INLINE unsigned read_any(const Run *given, size_t first, size_t last,
                                      const CsvPower *powers)
{
    const Run run = *given;
    unsigned seen = 0;
    for (size_t row = first; row < last; row++) {
        CsvSpan span = run.spans[row * run.width];
        const char *p = run.text + span.start, *stop = p + (span.length & ~QUOTE_PAIRS);
        int commas = *stop != ','; /* a separator is no part of the number before it */
        unsigned tag = CSV_EMPTY;
        if (!span.length) {
            run.values[row] = NAN;
        } else if (read_number(p, run.end, commas, powers, &run.values[row], &tag) != stop) {
            tag = CSV_TEXT;
            if (!store_text(&run, span, row))
                return 0;
        }
        seen |= run.tags[row] = (uint8_t)tag;
    }
    return seen;
}

static NEVER_INLINE unsigned read_numbers(const Run *given, const CsvPower *powers)
{
    const Run run = *given;
    unsigned seen = 0;
    for (size_t row = 0, declined = 0; row < run.rows; row++) {
        CsvSpan span = run.spans[row * run.width];
        const char *p = run.text + span.start;
        double value = NAN;
        unsigned tag = CSV_EMPTY;
        if (span.length)
            tag = is_in_place(&run, span) ? read_plain_number(p, p + span.length, powers, &value)
                                          : 0;
        if (LIKELY(tag)) {
            run.values[row] = value;
            run.tags[row] = (uint8_t)tag;
        } else {
            /* In a column of dates or exponents, the short cut would only be a detour. */
            size_t last = ++declined > row && row > 2 ? run.rows : row + 1;
            if (!(tag = read_any(given, row, last, powers)))
                return 0;
            row = last - 1;
        }
        seen |= tag;
    }
    return seen;
}

CsvStatus csv_read_cells(const char *text, size_t length, const CsvSpan *spans, size_t rows,
                         size_t width, CsvColumns *columns)
{
    size_t tile = FEWEST_TILE_ROWS + TILE_CELLS / width;
    for (size_t first = 0; first < rows; first += tile) {
        size_t count = rows - first < tile ? rows - first : tile, before = columns->rows;
        const CsvSpan *top = spans + first * width;
        for (size_t i = 0; i < columns->count; i++) {
            Run run = {text, text + length, top + columns->places[i], width,
                       count, before, columns->values[i] + before,
                       columns->tags + i * columns->capacity + before, columns->texts + i};
            unsigned seen =
                columns->wordy[i] ? read_words(&run) : read_numbers(&run, columns->powers);
            if (!seen)
                return CSV_NO_MEMORY;
            columns->seen[i] |= (uint8_t)seen;
        }
        columns->rows += count;
    }
    return CSV_OK;
}

void csv_free_texts(CsvTexts *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(texts[i].bytes);
        free(texts[i].starts);
        free(texts[i].slots);
        texts[i] = (CsvTexts){0};
    }
}
