/* Fetches the next block's rows into the cache while this block is being multiplied.
 *
 * Rows come from main memory, in random order when shuffled. Asking for all of them at once
 * would stall, so their cache lines are listed, and each tile of a product asks for a few. */
#ifndef TNN_PREFETCH_H
#define TNN_PREFETCH_H

#include "kernels/matmul/scratch.h"
#include "platform/rows.h"

enum {
    LINES_PER_TILE = 4,
    CACHED_BYTES = 256 * 1024, /* a smaller matrix stays in the cache anyway */
};

INLINE void prefetch_clear(Prefetch *prefetch) { prefetch->count = 0; }

/* The count does not depend on where the bytes start, so the loop's end is predicted. */
INLINE const char **list_lines(const char **to, const char *start, size_t bytes) {
    for (size_t at = 0; at < bytes; at += CACHE_LINE) {
        OPAQUE(at);
        *to++ = start + at;
    }
    *to++ = start + bytes - 1;
    return to;
}

INLINE void prefetch_add(Prefetch *prefetch, const tnn_matrix *matrix, Rows rows) {
    size_t row_bytes = matrix->columns * (matrix->layout & TNN_FLOAT64 ? 8 : 4);
    if (row_bytes * matrix->rows < CACHED_BYTES || matrix->layout & TNN_BY_COLUMN) return;
    size_t lines_per_row = row_bytes / CACHE_LINE + 2;
    size_t count = smaller(rows.count, (prefetch->capacity - prefetch->count) / lines_per_row);
    const char *data = matrix->data, **to = prefetch->lines + prefetch->count;
    if (!rows.index) {
        if (count) to = list_lines(to, data + rows.first * row_bytes, count * row_bytes);
    } else if (row_bytes <= CACHE_LINE / 4) { /* such a row seldom straddles two lines */
        for (size_t n = 0; n < count; n++) *to++ = data + rows.index[rows.first + n] * row_bytes;
    } else {
        for (size_t n = 0; n < count; n++)
            to = list_lines(to, data + rows.index[rows.first + n] * row_bytes, row_bytes);
    }
    prefetch->count = (size_t)(to - prefetch->lines);
}

INLINE void prefetch_some(Prefetch *prefetch) {
    size_t count = prefetch->count;
    if (count < LINES_PER_TILE) return;
    prefetch->count = count -= LINES_PER_TILE;
    UNROLL for (int i = 0; i < LINES_PER_TILE; i++) PREFETCH(prefetch->lines[count + i]);
}

#endif
