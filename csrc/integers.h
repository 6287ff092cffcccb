/* Predictions of a model in integers: the very numbers that its exported header gives. */
#ifndef TNN_INTEGERS_H
#define TNN_INTEGERS_H

#include "tinynn.h"

/* cdef begin */
typedef struct {
    const int64_t *knots;  /* after four int32, as in a header: input, kind and two counts */
    const int32_t *values; /* (knots + 2, features), and then TNN_MAX_LANES spare */
    size_t cell;           /* its place in a row of cells */
    double scale;          /* a reading is the cell times this, rounded */
} tnn_integer_table;

typedef struct {
    size_t inputs, outputs;
    /* Rows of outputs, padded to TNN_MAX_LANES: the biases, and then a row for each two inputs,
     * with the first's weights in the lower 16 bits and the second's in the upper. */
    const int32_t *weights;
} tnn_integer_layer;

typedef struct {
    int32_t factor, shift; /* these five are the header's */
    int64_t offset;
    bool floored, logged;
    double scale, center, divisor; /* lead from its output back to the float network's */
    int64_t ceiling;
    double least; /* that a logged target may be, since 0 has no logarithm */
} tnn_integer_target;

typedef struct {
    size_t table_count, layer_count;
    const tnn_integer_table *tables;
    const tnn_integer_layer *layers;
    const tnn_integer_target *targets; /* one for each output, or NULL for classes */
    unsigned logit_factor;
    bool double_readings; /* else cells are scaled in float32 */
} tnn_integer_model;

/* Fills `results`, (rows, outputs), as the float network would, unless a cell is infinite. */
tnn_status tnn_predict_integers(const tnn_integer_model *model, const void *cells, size_t rows,
                                size_t columns, int layout, double *results, int threads,
                                const tnn_control *control);
/* cdef end */

#endif
