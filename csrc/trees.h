/* Small gradient-boosted trees on histograms, which are grown only to see where they split. */
#ifndef TNN_TREES_H
#define TNN_TREES_H

#include "tinynn.h"

/* cdef begin */
#define TNN_TREE_SPLITS 15 /* in one tree, at the most */

typedef struct {
    size_t rows, columns, outputs;
    const uint8_t *bins;      /* (rows, columns) */
    const uint8_t *last_bins; /* (columns): none of a column's bins is greater */
    const double *weights;    /* (rows), with a mean of 1 */
    double *residuals;        /* (outputs, rows). Each tree takes its share off them */
} tnn_boosting;

/* A split after any bin from `first` to `last` is about as good as the best. So a step in the
 * target gives a narrow span, and a gradual change a wide one. */
typedef struct { uint32_t tree, column, first, last; } tnn_span;

/* Fits each tree to what those before it left of the output with the largest residuals. Writes the
 * spans of the splits that gain more than noise, and their `count`. */
tnn_status tnn_boost(const tnn_boosting *data, size_t trees, uint64_t seed, tnn_span *spans,
                     size_t *count, const tnn_control *control);
/* cdef end */

#endif
