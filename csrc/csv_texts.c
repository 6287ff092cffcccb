/* A column's distinct texts, so that Python makes one string for each and not one for each cell. */
#include <stdlib.h>
#include <string.h>

#include "csv.h"

size_t csv_copy(char *out, const char *start, size_t length, int quoted)
{
    size_t written = 0;
    for (size_t i = 0; i < length; i++) {
        out[written++] = start[i];
        i += quoted && start[i] == '"';
    }
    return written;
}

static uint32_t hash_of(const char *text, size_t length)
{
    const uint64_t odd = 0x9E3779B97F4A7C15u;
    uint64_t hash = length, tail = 0;
    if (length < 8) {
        for (size_t i = 0; i < length; i++)
            tail = tail << 8 | (unsigned char)text[i];
    } else {
        for (size_t i = 0; i + 8 < length; i += 8) {
            hash = (hash ^ csv_load8(text + i)) * odd;
            hash ^= hash >> 32;
        }
        tail = csv_load8(text + length - 8);
    }
    hash = (hash ^ tail) * odd;
    return (uint32_t)((hash ^ hash >> 32) * odd >> 32);
}

/* Double the hash table, which is kept at most half full. */
static int add_slots(CsvTexts *texts)
{
    if (texts->slot_count > UINT32_MAX / 2 || texts->slot_count > SIZE_MAX / 32)
        return 0;
    size_t count = texts->slot_count ? 2 * texts->slot_count : 32;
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
    size_t room = 2 * texts->size + length + 64;
    char *bytes = realloc(texts->bytes, room);
    if (!bytes)
        return 0;
    texts->bytes = bytes;
    texts->room = room;
    return 1;
}

int64_t csv_intern(CsvTexts *texts, const char *start, size_t length, int quoted)
{
    if (2 * texts->count >= texts->slot_count && !add_slots(texts))
        return -1;
    if (texts->room - texts->size <= length && !add_room(texts, length))
        return -1;
    char *spare = texts->bytes + texts->size;
    if (quoted) {
        length = csv_copy(spare, start, length, quoted);
        start = spare;
    }
    uint64_t hash = hash_of(start, length);
    size_t mask = texts->slot_count - 1, at = hash & mask;
    for (; texts->slots[at]; at = (at + 1) & mask) {
        if (texts->slots[at] >> 32 != hash)
            continue;
        size_t place = (uint32_t)texts->slots[at] - 1, from = texts->starts[place];
        if (texts->starts[place + 1] - from == length + 1 &&
            memcmp(texts->bytes + from, start, length) == 0)
            return (int64_t)place;
    }
    memmove(spare, start, length);
    spare[length] = '\0';
    texts->size += length + 1;
    texts->starts[++texts->count] = texts->size;
    texts->slots[at] = hash << 32 | texts->count;
    return (int64_t)texts->count - 1;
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
