/* A column's distinct texts, so that Python makes one string for each, not for each cell. */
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

#define QUOTE_PAIRS 0x80000000u /* in a span's length */

/* Copy a cell's text, halving pairs of quotes if it has any. Returns the bytes written. */
static inline size_t copy_text(char *out, const char *start, size_t length, int has_quotes)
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

static inline uint64_t stir(uint64_t a, uint64_t b)
{
    a ^= 0x9E3779B97F4A7C15u;
    b ^= 0xBF58476D1CE4E5B9u;
    return a * b ^ high_product(a, b);
}

/* What a text's slot holds, but for its count. SHORT_TEXT bytes must be readable from its start. */
static inline CsvSlot slot_for(const char *text, size_t length)
{
    static const char MASKS[2 * SHORT_TEXT] = "\377\377\377\377\377\377\377\377"
                                              "\377\377\377\377\377\377\377\377";
    const char *mask = MASKS + (length < SHORT_TEXT ? SHORT_TEXT - length : 0);
    CsvSlot slot = {{load8(text) & load8(mask), load8(text + 8) & load8(mask + 8)}, 0, 0};
    uint64_t hash = stir(slot.opening[0], slot.opening[1]);
    for (size_t at = SHORT_TEXT; at < length; at += 8)
        hash = stir(hash, load8(text + (at + 8 < length ? at : length - 8)));
    slot.hash = (uint32_t)(hash ^ hash >> 32);
    return slot;
}

static inline void put_slot(CsvSlot *slots, size_t count, CsvSlot slot)
{
    size_t at = slot.hash & (count - 1);
    while (slots[at].count)
        at = (at + 1) & (count - 1);
    slots[at] = slot;
}

/* Double the hash table. */
static inline int add_slots(CsvTexts *texts)
{
    if (texts->slot_count > UINT32_MAX / 2 || texts->slot_count > SIZE_MAX / 64)
        return 0;
    size_t count = texts->slot_count ? 2 * texts->slot_count : 64;
    size_t *starts = realloc(texts->starts, (count / 2 + 1) * sizeof *starts);
    if (!starts)
        return 0;
    starts[0] = 0;
    texts->starts = starts;
    CsvSlot *slots = calloc(count, sizeof *slots);
    if (!slots)
        return 0;
    for (size_t old = 0; old < texts->slot_count; old++)
        if (texts->slots[old].count)
            put_slot(slots, count, texts->slots[old]);
    free(texts->slots);
    texts->slots = slots;
    texts->slot_count = count;
    return 1;
}

static inline int add_room(CsvTexts *texts, size_t length)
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

/* Store a text that was not found. Returns its place, or -1. */
static inline int64_t add_text(CsvTexts *texts, const char *text, size_t length, CsvSlot slot,
                               size_t rows)
{
    /* A text that was put after the others already has room, and so does not move. */
    if (!has_room(texts, length))
        return -1;
    /* Small tables are kept emptier: there, a collision's mispredicted branch is the cost. */
    size_t count = texts->count + 1;
    if (!texts->frozen && count * (count < 128 ? 8 : 2) > texts->slot_count && !add_slots(texts))
        return -1;
    memmove(texts->bytes + texts->size, text, length);
    texts->size += length + 1;
    texts->bytes[texts->size - 1] = '\0';
    texts->count = count;
    if (!texts->frozen) {
        texts->starts[count] = texts->size;
        slot.count = (uint32_t)count;
        put_slot(texts->slots, texts->slot_count, slot);
        texts->frozen = count == ENOUGH_TEXTS && rows < count + count / 32;
    }
    return (int64_t)count - 1;
}

/* The place of a text, adding it if new; -1 if memory ran out. SHORT_TEXT bytes must be readable
 * from its start. `rows` is how many came before. */
static ALWAYS_INLINE int64_t place_of(CsvTexts *texts, const char *text, size_t length, size_t rows)
{
    if (!texts->slots && !add_slots(texts))
        return -1;
    CsvSlot slot = slot_for(text, length);
    size_t mask = texts->slot_count - 1, at = slot.hash & mask;
    for (; texts->slots[at].count; at = (at + 1) & mask) {
        const CsvSlot *known = &texts->slots[at];
        if (known->opening[0] != slot.opening[0] || known->opening[1] != slot.opening[1])
            continue;
        const size_t *span = &texts->starts[known->count - 1];
        if (length < SHORT_TEXT || (known->hash == slot.hash && span[1] - span[0] == length + 1 &&
                                    memcmp(texts->bytes + span[0], text, length) == 0))
            return known->count - 1;
    }
    return add_text(texts, text, length, slot, rows);
}

#endif
