/* Predictions of a model in integers: the very numbers that its exported header gives. */
#ifndef TNN_INTEGERS_H
#define TNN_INTEGERS_H

#include "tinynn.h"

/* cdef begin */
/* Where a reading lies in a table: at a place, and its share of the way to the next one. */
typedef struct { uint32_t place; int32_t share; } tnn_integer_position;

typedef struct {
    const int64_t *knots; /* after four int32, as in a header: input, kind and two counts */
    /* For each of knots + 2 places, its features times 64, and their rises to the next place times
     * 128. Then TNN_MAX_LANES spare. */
    const int16_t *values;
    size_t features;
    size_t cell;        /* its place in a row of cells */
    double scale;       /* a reading is the cell times this, rounded */
    double least, most; /* readings stop at these whole numbers, and a blank reads least - 1 */
    const tnn_integer_position *positions; /* of every reading from a blank's on, or NULL */
} tnn_integer_table;

/* Finds the positions of `count` readings, which are rounded toward 0. */
void tnn_locate_readings(const tnn_integer_table *table, const double *readings, size_t count,
                         tnn_integer_position *positions);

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
