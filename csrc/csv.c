/* Rows and cells. Every loop over bytes stops at a '\n', and the text ends with one. */
#include <math.h>

#include "csv_number.h"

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
            *written += csv_copy(out + *written, cell.start, size, cell.has_quotes);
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

static CsvStatus store_cell(CsvColumn *column, const CsvTable *table, const Cell *cell,
                            const char *end)
{
    double value = NAN;
    unsigned tag = CSV_EMPTY;
    size_t length = (size_t)(cell->end - cell->start);
    /* Outside quotes, a comma after the cell is a separator and no part of its number. */
    int commas = *cell->end != ',';
    if (length && (column->mode == CSV_KEEP_TEXT ||
                   read_number(cell->start, end, commas, table->powers, &value, &tag) != cell->end)) {
        int64_t place = csv_intern(&column->texts, cell->start, length, cell->has_quotes);
        if (place < 0)
            return CSV_NO_MEMORY;
        value = (double)place;
        tag = CSV_TEXT;
    }
    store(column, table->rows, value, tag);
    return CSV_OK;
}

static CsvStatus scan_row(const char *text, const char *end, CsvCursor *cursor, CsvTable *table)
{
    const char *p = text + cursor->offset, separator = cursor->separator;
    const size_t row = table->rows, width = table->width;
    CsvColumn *const columns = table->columns;
    const CsvPower *const powers = table->powers;
    size_t cells = 0, filled = 0; /* filled counts up to the last cell that is not empty */
    int64_t line_breaks = 0;
    do {
        CsvColumn *column = cells < width ? &columns[cells] : NULL;
        cells++;
        if (column && column->mode == CSV_KEEP_NUMBERS && separator != ' ') {
            double value;
            unsigned tag;
            const char *stop = read_number(p, end, separator != ',', powers, &value, &tag);
            if (stop && (*stop == separator || *stop == '\n')) {
                store(column, row, value, tag);
                filled = cells;
                p = stop + 1;
                continue;
            }
        }
        Cell cell;
        CsvStatus status = read_cell(p, end, separator, &cell);
        if (status == CSV_OK && column && column->mode != CSV_SKIP)
            status = store_cell(column, table, &cell, end);
        if (status != CSV_OK)
            return status;
        /* "" is how a table of one column writes a blank. */
        if (cell.end > cell.start || (cell.quoted && width == 1 && cells == 1))
            filled = cells;
        line_breaks += cell.line_breaks;
        p = cell.stop + 1;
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
    CsvStatus status = CSV_OK;
    while (status == CSV_OK && cursor->offset < length)
        status = table->rows < table->capacity ? scan_row(text, text + length, cursor, table)
                                               : CSV_FULL;
    return status;
}
