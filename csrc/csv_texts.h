/* A column's distinct texts, so that Python makes one string for each and not one for each cell.
 * Included by csv.c alone. */
#ifndef TINYNN_CSV_TEXTS_H
#define TINYNN_CSV_TEXTS_H

#include <stdlib.h>
#include <string.h>

#include "csv.h"
#include "csv_bytes.h"

enum {
    SHORT_TEXT = 16, /* bytes that are compared as two words, and may be read past a text's end */
    /* If this many texts come with hardly a repeat, they are names or times. Remembering more of
     * them would cost a cache miss each and save nothing, so later ones may be stored twice. */
    ENOUGH_TEXTS = 1 << 14
};

/* Copy a cell's text, halving pairs of quotes if it has any. Returns the bytes written. */
static size_t copy_text(char *out, const char *start, size_t length, int has_quotes)
{
    if (!has_quotes) {
        memcpy(out, start, length);
        return length;
    }
    size_t written = 0;
    for (size_t i = 0; i < length; i += 1 + (start[i] == '"'))
        out[written++] = start[i];
    return written;
}

/* The first SHORT_TEXT bytes of a text, without what follows a shorter one. */
typedef struct {
    uint64_t first, second;
} Opening;

static inline Opening opening_of(const char *text, size_t length)
{
    size_t both = length < SHORT_TEXT ? length : SHORT_TEXT, first = both < 8 ? both : 8;
    return (Opening){keep_first(load8(text), first), keep_first(load8(text + 8), both - first)};
}

static inline uint64_t stir(uint64_t hash, uint64_t bytes)
{
    const uint64_t odd = 0x9E3779B97F4A7C15u;
    return (hash ^ bytes) * odd ^ high_product(hash ^ bytes, odd);
}

static inline uint32_t hash_of(const char *text, size_t length, Opening opening)
{
    uint64_t hash = stir(stir(length, opening.first), opening.second);
    for (size_t at = SHORT_TEXT; at < length; at += 8)
        hash = stir(hash, load8(text + (at + 8 < length ? at : length - 8)));
    return (uint32_t)hash;
}

/* Double the hash table. */
static int add_slots(CsvTexts *texts)
{
    if (texts->slot_count > UINT32_MAX / 2 || texts->slot_count > SIZE_MAX / 32)
        return 0;
    size_t count = texts->slot_count ? 2 * texts->slot_count : 128;
    size_t *starts = realloc(texts->starts, (count / 2 + 1) * sizeof *starts);
    if (!starts)
        return 0;
    starts[0] = 0;
    texts->starts = starts;
    uint64_t *slots = calloc(count, sizeof *slots);
    if (!slots)
        return 0;
    for (size_t old = 0; old < texts->slot_count; old++) {
        if (!texts->slots[old])
            continue;
        size_t at = (texts->slots[old] >> 32) & (count - 1);
        while (slots[at])
            at = (at + 1) & (count - 1);
        slots[at] = texts->slots[old];
    }
    free(texts->slots);
    texts->slots = slots;
    texts->slot_count = count;
    return 1;
}

static int add_room(CsvTexts *texts, size_t length)
{
    if (length > SIZE_MAX / 4 || texts->size > SIZE_MAX / 4)
        return 0;
    size_t room = 2 * texts->size + length + 4 * SHORT_TEXT;
    char *bytes = realloc(texts->bytes, room);
    if (!bytes)
        return 0;
    texts->bytes = bytes;
    texts->room = room;
    return 1;
}

/* Make sure that a text, its NUL and SHORT_TEXT bytes more fit after the others. */
static inline int has_room(CsvTexts *texts, size_t length)
{
    return texts->room - texts->size > length + SHORT_TEXT || add_room(texts, length);
}

/* Store a text that was not found, in the empty slot `at`. Returns its place, or -1. */
static int64_t add_text(CsvTexts *texts, const char *text, size_t length, uint64_t hash, size_t at,
                        size_t rows)
{
    /* A text that was put after the others already has room, and so does not move. */
    if (!has_room(texts, length))
        return -1;
    memmove(texts->bytes + texts->size, text, length);
    texts->size += length + 1;
    texts->bytes[texts->size - 1] = '\0';
    size_t count = ++texts->count;
    if (!texts->frozen) {
        texts->starts[count] = texts->size;
        texts->slots[at] = hash << 32 | count;
        texts->frozen = count == ENOUGH_TEXTS && rows < count + count / 32;
        /* Small tables are kept emptier: there, a collision's mispredicted branch is the cost. */
        if (count * (count < 1024 ? 8 : 2) >= texts->slot_count && !add_slots(texts))
            return -1;
    }
    return (int64_t)count - 1;
}

/* The place of a text, adding it if new; -1 if memory ran out. SHORT_TEXT bytes must be readable
 * from its start. `rows` is how many came before. */
static inline int64_t place_of(CsvTexts *texts, const char *text, size_t length, size_t rows)
{
    if (!texts->slots && !add_slots(texts))
        return -1;
    Opening opening = opening_of(text, length);
    uint64_t hash = hash_of(text, length, opening);
    size_t mask = texts->slot_count - 1, at = hash & mask;
    for (; texts->slots[at]; at = (at + 1) & mask) {
        size_t place = (uint32_t)texts->slots[at] - 1;
        if (texts->slots[at] >> 32 != hash ||
            texts->starts[place + 1] - texts->starts[place] != length + 1)
            continue;
        const char *known = texts->bytes + texts->starts[place];
        Opening other = opening_of(known, length);
        if (other.first == opening.first && other.second == opening.second &&
            (length <= SHORT_TEXT || memcmp(known, text, length) == 0))
            return (int64_t)place;
    }
    return add_text(texts, text, length, hash, at, rows);
}

/* place_of for a text that may have pairs of quotes, or nothing readable after it. */
static int64_t place_of_copy(CsvTexts *texts, const char *text, size_t length, int has_quotes,
                             size_t rows)
{
    if (!has_room(texts, length))
        return -1;
    char *spare = texts->bytes + texts->size;
    return place_of(texts, spare, copy_text(spare, text, length, has_quotes), rows);
}

#endif
