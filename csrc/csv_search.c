/* Looks through a column's texts, which is quicker than making a Python string of each. */
#include "csv_texts.h"

static inline const char *next_text(const char *text) { return text + strlen(text) + 1; }

size_t csv_find_texts(const char *texts, size_t count, const char *wanted, size_t wanted_length,
                      int64_t *places)
{
    const char *end = wanted + wanted_length;
    size_t longest[256] = {0}, found = 0; /* by first byte, and with the NUL */
    for (const char *each = wanted, *next; each < end; each = next) {
        size_t size = (size_t)((next = next_text(each)) - each);
        if (longest[(unsigned char)*each] < size)
            longest[(unsigned char)*each] = size;
    }
    for (size_t place = 0, size; place < count; place++, texts += size) {
        size = strlen(texts) + 1;
        if (size > longest[(unsigned char)*texts])
            continue;
        const char *each = wanted;
        while (each < end && strcmp(each, texts))
            each = next_text(each);
        if (each < end)
            places[found++] = (int64_t)place;
    }
    return found;
}

size_t csv_pick_texts(const char *texts, const int64_t *places, size_t count, char *out)
{
    size_t written = 0;
    for (int64_t place = 0; count--; places++) {
        for (; place < *places; place++)
            texts = next_text(texts);
        size_t size = strlen(texts) + 1;
        memcpy(out + written, texts, size);
        written += size;
    }
    return written;
}

int csv_are_unlike(const char *texts, size_t count, char *scratch)
{
    /* Bit 5 also joins some marks, such as [ and {, which only makes the answer more cautious. */
    unsigned char joined = 0;
    char *end = scratch;
    for (size_t left = count; left; texts++) {
        unsigned char c = (unsigned char)*texts;
        joined |= c;
        left -= !c;
        *end = (char)(c | (c != 0) << 5);
        end += ((unsigned char)(c - 1) >= ' ') & (c != '.'); /* keeps the NUL */
    }
    memset(end, 0, SHORT_TEXT);
    CsvTexts distinct = {0};
    size_t place = 0;
    for (; joined < 128 && place < count; place++, scratch += strlen(scratch) + 1)
        if (place_of(&distinct, scratch, strlen(scratch), 0) != (int64_t)place)
            break;
    csv_free_texts(&distinct, 1);
    return place == count;
}
