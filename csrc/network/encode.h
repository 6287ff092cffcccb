/* Turns the cells of a table into the inputs of a network. tinynn/tables/columns.py defines the
 * encoding; this applies it. */
#ifndef TINYNN_ENCODE_H
#define TINYNN_ENCODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* cdef begin */

/* Adds slope * (clip(z, low, high) - origin) to a feature. */
typedef struct {
    float low, high, origin, slope;
    int32_t ends_feature; /* the next ramp belongs to the next feature */
} TnRamp;

/* A column of numbers has ramps. A column of categories has none, and each of its cells is a
 * category's index, or -1 for an unknown one. NaN is a blank in both. */
typedef struct {
    double center, scale;
    int32_t ramps, categories, blank_flag;
} TnColumn;

typedef struct {
    const TnColumn *columns;
    const TnRamp *ramps; /* column after column */
    size_t column_count, features;
} TnEncoding;

/* Fills features, (rows, encoding->features), from float or double cells, (rows, columns). Each
 * matrix lies row after row or, if its flag says so, column after column. Returns false if any
 * cell is infinite. */
bool tn_encode(const TnEncoding *encoding, const void *cells, size_t rows, bool doubles,
               bool cells_by_column, float *features, bool features_by_column);

/* The chain rule: from derivatives by the features, (rows, outputs, features), to derivatives by
 * the cells, (rows, outputs, columns). Cells are (rows, columns), in row order. */
void tn_encode_jacobian(const TnEncoding *encoding, const double *cells, size_t rows,
                        size_t outputs, const float *by_feature, double *by_cell);

/* cdef end */

/* From one value of a matrix to the next row's, and to the next column's. */
typedef struct { size_t row, column; } TnSteps;
typedef struct {
    const void *values;
    size_t rows;
    bool doubles;
    TnSteps steps;
} TnCells;

/* NaN for a blank. Past float's range it is infinite, which each ramp clips. */
static inline float standardise(const TnColumn *column, double x) {
    return (float)((x - column->center) * column->scale);
}

#endif
