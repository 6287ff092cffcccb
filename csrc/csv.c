/* Rows and cells. Every loop over bytes stops at a '\n', and the text ends with one. */
#include <math.h>

#include "csv_number.h"
#include "csv_texts.h"

typedef struct {
    const char *start, *end; /* the text, without quotes or the spaces around it */
    const char *stop;        /* the separator or '\n' after it */
    int64_t line_breaks;     /* inside its quotes */
    int quoted, has_quotes;  /* was in quotes; has pairs of them inside */
} Cell;

static inline int is_space(char c) { return c == ' ' || c == '\t'; }

static inline const char *skip_spaces(const char *p, char separator)
{
    while (*p == ' ' || (*p == '\t' && separator != '\t'))
        p++;
    return p;
}

/* Read the cell whose opening quote is at p. A quote that closes in mid-cell on the same line, as
 * in `"Big" Al`, was not a wrapper: then cell->quoted stays 0. */
static CsvStatus read_quoted(const char *p, const char *end, char separator, Cell *cell)
{
    const char *close = p + 1;
    int64_t line_breaks = 0;
    int has_quotes = 0;
    for (;; close += 2, has_quotes = 1) {
        for (; *close != '"'; close++) {
            if (*close != '\n')
                continue;
            if (close + 1 == end)
                return CSV_OPEN_QUOTE;
            line_breaks++;
        }
        if (close[1] != '"')
            break;
    }
    const char *stop = skip_spaces(close + 1, separator);
    if (separator == ' ' && *stop != '\n' && stop > close + 1)
        stop--;
    else if (*stop != separator && *stop != '\n')
        return line_breaks ? CSV_STRAY_QUOTE : CSV_OK;
    *cell = (Cell){p + 1, close, stop, line_breaks, 1, has_quotes};
    while (cell->start < cell->end && (is_space(*cell->start) || *cell->start == '\n'))
        cell->start++;
    return CSV_OK;
}

static inline CsvStatus read_cell(const char *p, const char *end, char separator, Cell *cell)
{
    p = skip_spaces(p, separator);
    *cell = (Cell){p, p, p, 0, 0, 0};
    if (*p == '"') {
        CsvStatus status = read_quoted(p, end, separator, cell);
        if (status != CSV_OK)
            return status;
    }
    if (!cell->quoted && separator == ' ') {
        while (!is_space(*p) && *p != '\n')
            p++;
        cell->end = p;
        p = skip_spaces(p, separator);
        cell->stop = *p == '\n' ? p : p - 1;
    } else if (!cell->quoted) {
        while (*p != separator && *p != '\n')
            p++;
        cell->end = cell->stop = p;
    }
    while (cell->end > cell->start && (is_space(cell->end[-1]) || cell->end[-1] == '\n'))
        cell->end--;
    return CSV_OK;
}

/* Move the cursor past a row that ends before `next`. */
static void advance(CsvCursor *cursor, const char *text, const char *next, int64_t line_breaks)
{
    cursor->offset = (size_t)(next - text);
    cursor->line += 1 + line_breaks;
}

CsvStatus csv_split(const char *text, size_t length, CsvCursor *cursor, size_t most, char *out,
                    size_t *written)
{
    const char *p = text + cursor->offset;
    int64_t line_breaks = 0;
    cursor->cells = *written = 0;
    do {
        Cell cell;
        CsvStatus status = read_cell(p, text + length, cursor->separator, &cell);
        if (status != CSV_OK)
            return status;
        if (cursor->cells++ < most) {
            size_t size = (size_t)(cell.end - cell.start);
            *written += copy_text(out + *written, cell.start, size, cell.has_quotes);
            out[(*written)++] = '\0';
        }
        line_breaks += cell.line_breaks;
        p = cell.stop + 1;
    } while (p[-1] != '\n');
    advance(cursor, text, p, line_breaks);
    return CSV_OK;
}

static inline void store(CsvColumn *column, size_t row, double value, unsigned tag)
{
    column->values[row] = value;
    column->tags[row] = (uint8_t)tag;
    column->seen |= tag;
}

static inline CsvStatus store_text(CsvColumn *column, size_t row, int64_t place)
{
    memcpy(&column->values[row], &place, sizeof place);
    column->tags[row] = CSV_TEXT;
    column->seen |= CSV_TEXT;
    return place < 0 ? CSV_NO_MEMORY : CSV_OK;
}

/* The tag of the number that fills a cell, or 0 if it is none. */
static unsigned number_in(const Cell *cell, const char *end, const CsvPower *powers, double *value)
{
    unsigned tag = 0;
    if (end - cell->end >= 8 && (tag = read_plain_number(cell->start, cell->end, powers, value)))
        return tag;
    int commas = *cell->end != ','; /* a separator is no part of the number before it */
    return read_number(cell->start, end, commas, powers, value, &tag) == cell->end ? tag : 0;
}

static CsvStatus store_cell(CsvColumn *column, const CsvTable *table, const Cell *cell,
                            const char *end)
{
    double value = NAN;
    size_t row = table->rows, length = (size_t)(cell->end - cell->start);
    unsigned tag = length ? 0 : CSV_EMPTY;
    if (length && column->mode == CSV_KEEP_NUMBERS)
        tag = number_in(cell, end, table->powers, &value);
    if (tag) {
        store(column, row, value, tag);
        return CSV_OK;
    }
    int64_t place = place_of_copy(&column->texts, cell->start, length, cell->has_quotes, row);
    return store_text(column, row, place);
}

/* The separators and line ends in 64 bytes of text. Knowing where each cell ends before reading
 * it lets the CPU work on several cells at once. */
typedef struct {
    const char *base;
    uint64_t bits; /* those not yet passed */
} Stops;

/* The first stop at or after p, or NULL near the text's end, where reading ahead is not safe. */
static inline const char *next_stop(Stops *stops, const char *p, const char *end, char separator)
{
    for (; !stops->bits; p += 64) {
        if (end - p < 64 + SHORT_TEXT)
            return NULL;
        *stops = (Stops){p, find_stops(p, separator)};
    }
    const char *stop = stops->base + lowest_bit(stops->bits);
    stops->bits &= stops->bits - 1;
    return stop;
}

/* Store the cell from p to stop if it is a common one: no quotes and no spaces around it. */
static inline int store_plain_cell(CsvColumn *column, size_t row, const char *p, const char *stop,
                                   const CsvPower *powers)
{
    double value;
    unsigned tag;
    if (column->mode == CSV_KEEP_NUMBERS && (tag = read_plain_number(p, stop, powers, &value))) {
        store(column, row, value, tag);
        return 1;
    }
    if (p == stop) {
        if (column->mode != CSV_SKIP)
            store(column, row, NAN, CSV_EMPTY);
        return 1;
    }
    /* Spaces and quotes come first in ASCII, and all that can start a number before ':'. */
    if ((unsigned char)*p <= (column->mode == CSV_KEEP_NUMBERS ? '9' : '"'))
        return 0;
    if (column->mode == CSV_SKIP)
        return 1;
    if (is_space(stop[-1]))
        return 0;
    /* If memory runs out, the general path tries again and reports it. */
    return store_text(column, row, place_of(&column->texts, p, (size_t)(stop - p), row)) == CSV_OK;
}

static inline CsvStatus scan_row(const char *text, const char *end, Stops *stops,
                                 CsvCursor *cursor, CsvTable *table)
{
    const char *p = text + cursor->offset, separator = cursor->separator;
    const size_t row = table->rows, width = table->width;
    const size_t plain_width = separator == ' ' ? 0 : width;
    CsvColumn *const columns = table->columns;
    const CsvPower *const powers = table->powers;
    size_t cells = 0, filled = 0; /* filled counts up to the last cell that is not empty */
    int64_t line_breaks = 0;
    do {
        const char *stop = cells < plain_width ? next_stop(stops, p, end, separator) : NULL;
        if (stop && store_plain_cell(&columns[cells], row, p, stop, powers)) {
            cells++;
            filled = stop > p ? cells : filled;
            p = stop + 1;
            continue;
        }
        Cell cell;
        CsvStatus status = read_cell(p, end, separator, &cell);
        if (status == CSV_OK && cells < width && columns[cells].mode != CSV_SKIP)
            status = store_cell(&columns[cells], table, &cell, end);
        if (status != CSV_OK)
            return status;
        cells++;
        /* "" is how a table of one column writes a blank. */
        if (cell.end > cell.start || (cell.quoted && width == 1 && cells == 1))
            filled = cells;
        line_breaks += cell.line_breaks;
        p = cell.stop + 1;
        if (cell.stop != stop)
            stops->bits = 0;
    } while (p[-1] != '\n');

    cursor->cells = cells;
    if (!filled) {
        table->empty_rows++;
        table->trailing_empty_rows++;
    } else if (cells < table->required || filled > width) {
        return CSV_RAGGED;
    } else {
        for (; cells < width; cells++)
            if (columns[cells].mode != CSV_SKIP)
                store(&columns[cells], row, NAN, CSV_EMPTY);
        table->lines[table->rows++] = cursor->line;
        table->trailing_empty_rows = 0;
    }
    advance(cursor, text, p, line_breaks);
    return CSV_OK;
}

CsvStatus csv_scan(const char *text, size_t length, CsvCursor *cursor, CsvTable *table)
{
    Stops stops = {text, 0};
    while (cursor->offset < length) {
        if (table->rows == table->capacity)
            return CSV_FULL;
        CsvStatus status = scan_row(text, text + length, &stops, cursor, table);
        if (status != CSV_OK)
            return status;
    }
    return CSV_OK;
}

void csv_free_texts(CsvColumn *columns, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        CsvTexts *texts = &columns[i].texts;
        free(texts->bytes);
        free(texts->starts);
        free(texts->slots);
        *texts = (CsvTexts){0};
    }
}
