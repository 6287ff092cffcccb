/* A run of a data set's rows. */
#ifndef TNN_ROWS_H
#define TNN_ROWS_H

#include "platform/common.h"

/* Rows first, first + 1, ... of an index or, without one, of the data itself. */
typedef struct {
    const uint32_t *index;
    size_t first, count;
} Rows;

static inline size_t row_at(Rows rows, size_t n) {
    return rows.index ? rows.index[rows.first + n] : rows.first + n;
}

/* Part `part` of `parts`, split on whole vectors. */
static inline Rows rows_share(Rows rows, size_t parts, size_t part, size_t lanes) {
    if (parts == 1) return rows;
    size_t start = share_start(rows.count, parts, part, lanes);
    return (Rows){rows.index, rows.first + start,
                  share_start(rows.count, parts, part + 1, lanes) - start};
}

#endif
