#include <stdio.h>

#include "check.h"
#include "csv.h"

enum { ROWS = 300, KINDS = 70, POWERS = 2 * CSV_MAX_POWER + 1 };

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

static void check_cells(CsvStatus status, const CsvTable *table) {
    const CsvColumn *columns = table->columns;
    CHECK(status == CSV_OK && table->rows == ROWS && columns[1].texts.count == KINDS);
    for (int row = 0; row < (int)table->rows; row++) {
        char word[32];
        int64_t place;
        sprintf(word, "kind %d", row % KINDS);
        memcpy(&place, columns[1].values + row, sizeof place);
        CHECK(columns[0].values[row] == (row - 99) * 3.0625);
        CHECK(columns[1].tags[row] == CSV_TEXT && place == row % KINDS &&
              !strcmp(columns[1].texts.bytes + columns[1].texts.starts[place], word));
        CHECK(columns[2].tags[row] == CSV_EMPTY && table->lines[row] == row + 1);
    }
}

/* Scans with each allocation failing in turn, and at last with none. A scan may recover. */
void test_csv(void) {
    size_t length;
    char *text = make_text(&length);
    bool failed = true;
    int refusals = 0;
    for (long n = 1; failed; n++) {
        static const CsvPower powers[POWERS]; /* only numbers of many digits need them */
        double values[3][ROWS];
        uint8_t tags[3][ROWS];
        int64_t lines[ROWS];
        CsvColumn columns[3];
        for (int i = 0; i < 3; i++)
            columns[i] = (CsvColumn){.values = values[i], .tags = tags[i], .mode = CSV_KEEP_NUMBERS};
        CsvCursor cursor = {.line = 1, .separator = ','};
        CsvTable table = {.columns = columns, .width = 3, .required = 3, .lines = lines,
                          .capacity = ROWS, .powers = powers};
        fail_at(n);
        CsvStatus status = csv_scan(text, length, &cursor, &table);
        failed = failure_happened();
        if (failed && status == CSV_NO_MEMORY) refusals++;
        else check_cells(status, &table);
        csv_free_texts(columns, 3);
    }
    CHECK(refusals > 0);
    free(text);
}
