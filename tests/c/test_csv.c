#include <stdio.h>

#include "check.h"
#include "csv.h"

enum { ROWS = 300, KINDS = 70, POWERS = 2 * CSV_MAX_POWER + 1 };

static const CsvPower powers[POWERS]; /* only numbers of many digits need them */

/* Rows of a number, a word and a blank, which cross the scanner's 64-byte steps at every place. */
static char *make_text(size_t *length) {
    static char rows[ROWS * 64];
    *length = 0;
    for (int row = 0; row < ROWS; row++) {
        const char *form = row % 5 ? "%.4f,kind %d,\n" : "%.4f,\"kind %d\",\n";
        *length += (size_t)sprintf(rows + *length, form, (row - 99) * 3.0625, row % KINDS);
    }
    return memcpy(malloc(*length), rows, *length);
}

static void check_cells(CsvStatus status, const CsvColumns *columns) {
    const CsvTexts *words = &columns->texts[1];
    CHECK(status == CSV_OK && columns->rows == ROWS && words->count == KINDS);
    for (int row = 0; row < (int)columns->rows; row++) {
        char word[32];
        int64_t place;
        sprintf(word, "kind %d", row % KINDS);
        memcpy(&place, columns->values[1] + row, sizeof place);
        CHECK(columns->values[0][row] == (row - 99) * 3.0625);
        CHECK(columns->tags[ROWS + row] == CSV_TEXT && place == row % KINDS &&
              !strcmp(words->bytes + words->starts[place], word));
        CHECK(columns->tags[2 * ROWS + row] == CSV_EMPTY);
    }
}

/* Reads with each allocation failing in turn, and at last with none. */
static void test_cells(void) {
    size_t length;
    char *text = make_text(&length);
    CsvSpan spans[ROWS * 3];
    int64_t lines[ROWS];
    CsvCursor cursor = {.line = 1, .separator = ','};
    CsvRows rows = {.spans = spans, .lines = lines, .width = 3, .required = 3, .capacity = ROWS};
    CHECK(csv_find_cells(text, length, &cursor, &rows) == CSV_OK);
    CHECK(rows.count == ROWS && lines[ROWS - 1] == ROWS);
    bool failed = true;
    int refusals = 0;
    for (long n = 1; failed; n++) {
        double values[3][ROWS];
        uint8_t tags[3 * ROWS], seen[3] = {0};
        CsvTexts texts[3] = {{0}};
        CsvColumns columns = {3, (uint32_t[]){0, 1, 2}, (uint8_t[]){0, 0, 0},
                              (double *[]){values[0], values[1], values[2]}, tags, seen, texts,
                              0, ROWS, powers};
        fail_at(n);
        CsvStatus status = csv_read_cells(text, length, spans, ROWS, 3, &columns);
        failed = failure_happened();
        if (failed && status == CSV_NO_MEMORY) refusals++;
        else check_cells(status, &columns);
        csv_free_texts(texts, 3);
    }
    CHECK(refusals > 0);
    free(text);
}

static void test_texts(void) {
    static const char texts[] = "$12\0NA\0" "29.02.24\0$75";
    char out[sizeof texts + 16];
    uint32_t shapes[4];
    int64_t places[4], seconds[4];
    CHECK(csv_find_texts(texts, 4, "?\0NA", 5, places) == 1 && places[0] == 1);
    CHECK(csv_pick_texts(texts, (int64_t[]){1, 3}, 2, out) == 7 && !memcmp(out, "NA\0$75", 7));
    CHECK(csv_are_unlike(texts, 4, out) && !csv_are_unlike("a b\0Ab.", 2, out));
    for (long n = 1; fail_at(n), csv_find_shapes(texts, sizeof texts, 4, shapes, out) < 0; n++)
        CHECK(failure_happened());
    CHECK(!failure_happened() && !memcmp(out, "$00\0NA\0" "00.00.00", 16) && shapes[3] == 0);

    double values[4];
    uint8_t tags[4];
    csv_read_amounts(texts, 4, shapes, (CsvAmountForm[3]){{"-", 6}}, powers, values, tags);
    CHECK(values[0] == -12 && values[3] == -75 && tags[1] == CSV_TEXT);
    CsvDateForm forms[3] = {[2] = {.day = {0, 2}, .month = {3, 5}, .year = {6, 8}}};
    csv_read_dates(texts, 4, shapes, forms, seconds);
    CHECK(seconds[0] == INT64_MIN && seconds[2] == 1709164800);
}

void test_csv(void) {
    test_cells();
    test_texts();
}
