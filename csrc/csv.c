/* Finds rows and cells. Every loop over bytes stops at a '\n', and the text ends with one. */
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

size_t csv_end_lines(const char *text, size_t length, char *out)
{
    const char *end = text + length, *stop;
    char *next = out;
    for (; (stop = memchr(text, '\r', (size_t)(end - text))); *next++ = '\n') {
        memcpy(next, text, (size_t)(stop - text));
        next += stop - text;
        text = stop + 1 + (stop + 1 < end && stop[1] == '\n');
    }
    memcpy(next, text, (size_t)(end - text));
    return (size_t)(next - out) + (size_t)(end - text);
}

size_t csv_sample(const char *text, size_t length, char separator, const CsvSampleSize *size,
                  CsvSampleRow *rows, char *out)
{
    const char *p = text, *end = text + length;
    size_t count = 0, cells = 0;
    int64_t line = 1, written = 0, widest = (int64_t)size->width;
    while (p < end && count < size->rows && (count < size->fewest_rows || cells <= size->cells)) {
        CsvSampleRow row = {.line = line++, .offset = p - text, .first = written};
        do {
            Cell cell;
            if (read_cell(p, end, separator, &cell) != CSV_OK)
                return count;
            if (row.width < widest) {
                size_t bytes = (size_t)(cell.end - cell.start);
                written += (int64_t)copy_text(out + written, cell.start, bytes, cell.has_quotes);
                out[written++] = '\0';
                row.width++;
                row.filled = bytes ? row.width : row.filled;
            }
            line += cell.line_breaks;
            p = cell.stop + 1;
        } while (p[-1] != '\n');
        row.end = p - text;
        row.last = written - 1;
        cells += (size_t)row.width;
        if (row.filled || row.width == widest)
            rows[count++] = row;
        else
            written = row.first;
    }
    return count;
}

/* The separators and line ends in 64 bytes of text. */
typedef struct {
    const char *base;
    uint64_t bits; /* those not yet passed */
} Stops;

/* The first stop at or after p, or NULL near the text's end, where reading ahead is not safe. */
static inline const char *next_stop(Stops *stops, const char *p, const char *end, char separator)
{
    for (; !stops->bits; p += 64) {
        if (end - p < 64)
            return NULL;
        *stops = (Stops){p, find_stops(p, separator)};
    }
    const char *stop = stops->base + lowest_bit(stops->bits);
    stops->bits &= stops->bits - 1;
    return stop;
}

/* Whether a cell has no quotes and no spaces around it. They come first in ASCII. Blanks come at
 * random, so there is no branch for them. */
static inline int is_bare(const char *p, const char *stop)
{
    int filled = stop > p;
    return (stop == p) | (((unsigned char)*p > '"') & ((unsigned char)stop[-filled] > ' '));
}

static inline CsvStatus find_row(const char *text, const char *end, Stops *stops,
                                 CsvCursor *cursor, CsvRows *rows)
{
    const char *p = text + cursor->offset, separator = cursor->separator;
    const size_t width = rows->width, bare_width = separator == ' ' ? 0 : width;
    CsvSpan *spans = rows->spans + rows->count * width;
    size_t cells = 0, filled = 0; /* filled is 0 only if every cell is empty */
    int64_t line_breaks = 0;
    int overfull = 0;
    do {
        const char *stop = cells < bare_width ? next_stop(stops, p, end, separator) : NULL;
        if (LIKELY(stop && is_bare(p, stop))) {
            spans[cells++] = (CsvSpan){(uint32_t)(p - text), (uint32_t)(stop - p)};
            filled |= (size_t)(stop - p);
            p = stop + 1;
            continue;
        }
        Cell cell;
        CsvStatus status = read_cell(p, end, separator, &cell);
        if (status != CSV_OK)
            return status;
        uint32_t bytes = (uint32_t)(cell.end - cell.start), pairs = cell.has_quotes * QUOTE_PAIRS;
        if (cells < width)
            spans[cells] = (CsvSpan){(uint32_t)(cell.start - text), bytes | pairs};
        else
            overfull |= bytes > 0;
        /* "" is how a table of one column writes a blank. */
        filled |= bytes | (cell.quoted && width == 1 && cells == 0);
        cells++;
        line_breaks += cell.line_breaks;
        p = cell.stop + 1;
        if (cell.stop != stop)
            stops->bits = 0;
    } while (p[-1] != '\n');

    cursor->cells = cells;
    if (!filled) {
        rows->empty_rows++;
        rows->trailing_empty_rows++;
    } else if (cells < rows->required || overfull) {
        return CSV_RAGGED;
    } else {
        for (; cells < width; cells++)
            spans[cells] = (CsvSpan){0, 0};
        rows->lines[rows->count++] = cursor->line;
        rows->trailing_empty_rows = 0;
    }
    cursor->offset = (size_t)(p - text);
    cursor->line += 1 + line_breaks;
    return CSV_OK;
}

CsvStatus csv_find_cells(const char *text, size_t length, CsvCursor *cursor, CsvRows *rows)
{
    /* Nothing can point to these copies, so they may stay in registers. */
    CsvCursor at = *cursor;
    CsvRows found = *rows;
    Stops stops = {text, 0};
    CsvStatus status = CSV_OK;
    while (at.offset < length && status == CSV_OK)
        status = found.count < found.capacity ? find_row(text, text + length, &stops, &at, &found)
                                              : CSV_FULL;
    *cursor = at;
    *rows = found;
    return status;
}
