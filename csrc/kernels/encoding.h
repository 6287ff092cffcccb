/* Turns the cells of a table into the inputs of a network. tinynn/tables/operations.py defines the
 * operations; this applies them. */
#ifndef TNN_ENCODING_H
#define TNN_ENCODING_H

#include <math.h>

#include "tinynn.h"

/* cdef begin */

/* TNN_LOCATE finds a cell among a curve's knots, for a tnn_lookup, and gives two features. */
enum { TNN_RAMP, TNN_WAVE, TNN_WEEKDAY, TNN_MATCH, TNN_BLANK, TNN_LOOKUP, TNN_LOCATE };

/* Adds weight times a function of the cell to a feature. */
typedef struct {
    int32_t kind;
    int32_t ends_feature;    /* the next operation belongs to the next feature */
    double first, second;    /* its arguments */
    float low, high, origin; /* a ramp's, ready as floats */
    float weight;
} tnn_operation;

/* A cell is a number or a category's index, which is negative if unknown. NaN is a blank. */
typedef struct {
    double center, scale;
    size_t operations;
    const float *values; /* of its lookups */
    size_t value_count;
    size_t cell; /* its place in a row of cells */
} tnn_column;

typedef struct {
    const tnn_column *columns;
    const tnn_operation *operations; /* column after column */
    size_t column_count, features;
    size_t cells; /* in a row. Only an encoding for a tnn_lookup reads any of them twice */
} tnn_encoding;

/* Fills features, (rows, encoding->features), from cells, (rows, columns). The features lie row
 * after row, or else `by_column`. Returns false if any cell is infinite. */
bool tnn_encode(const tnn_encoding *encoding, const void *cells, size_t rows, int layout,
                float *features, bool by_column);

/* tnn_encode and then tnn_predict, a block of rows at a time. With no encoding, the cells are the
 * inputs. With a lookup, the inputs are laid out for it, and the networks are from tnn_tabulate. */
tnn_status tnn_predict_cells(const tnn_encoding *encoding, const tnn_lookup *lookup,
                             const tnn_network *networks, size_t members, const void *cells,
                             size_t rows, int layout, float *results, int threads,
                             tnn_control *control);

/* The chain rule: from derivatives by the features, (rows, outputs, features), to derivatives by
 * the cells, (rows, outputs, columns). Cells are (rows, columns), in row order. */
void tnn_encode_jacobian(const tnn_encoding *encoding, const double *cells, size_t rows,
                         size_t outputs, const double *by_feature, double *by_cell);

/* tnn_encode and then tnn_predict, or tnn_jacobian by the features, all in double precision. With
 * no encoding, the cells are the features. Neither a step nor a softmax is supported. */
tnn_status tnn_predict_doubles(const tnn_encoding *encoding, const tnn_network *networks,
                               size_t members, const double *cells, size_t rows, bool jacobian,
                               double *results);

/* cdef end */

/* NaN for a blank. Past float's range it is infinite, which each ramp clips. */
static inline float standardise(const tnn_column *column, double x) {
    return (float)((x - column->center) * column->scale);
}

/* Falls from 1 to -1 over each of a wave's periods. */
static inline double wave_position(const tnn_operation *wave, double x) {
    double turns = x / wave->first + wave->second;
    return 1 - 2 * (turns - floor(turns));
}

#endif
