#include "encode.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Rows encoded together: the compiler puts them in vector lanes, and a tile's cells and features
 * stay in the cache in either memory order. */
enum { TILE = 16 };

typedef struct {
    const void *values;
    int is_double;
    size_t row_step, column_step;
} Cells;

static inline double cell(Cells cells, size_t row, size_t column)
{
    size_t at = row * cells.row_step + column * cells.column_step;
    return cells.is_double ? ((const double *)cells.values)[at] : ((const float *)cells.values)[at];
}

static inline float standardise(const TnColumn *column, double x)
{
    double z = (x - column->center) * column->scale;
    z = z == z ? z : 0;
    z = z < FLT_MAX ? z : FLT_MAX;
    return (float)(z > -FLT_MAX ? z : -FLT_MAX);
}

/* Returns the place of the next feature. `width` is the distance between rows of `out`. */
static inline float *add_ramps(const TnColumn *column, const TnRamp *ramps, const double *x,
                               size_t rows, float *out, size_t width)
{
    float z[TILE], sum[TILE];
    for (size_t row = 0; row < rows; row++) {
        z[row] = standardise(column, x[row]);
        sum[row] = 0;
    }
    for (int32_t k = 0; k < column->ramps; k++) {
        TnRamp ramp = ramps[k];
        for (size_t row = 0; row < rows; row++) {
            float clipped = z[row] > ramp.low ? z[row] : ramp.low;
            clipped = clipped < ramp.high ? clipped : ramp.high;
            sum[row] += ramp.slope * (clipped - ramp.origin);
        }
        if (!ramp.ends_feature)
            continue;
        for (size_t row = 0; row < rows; row++) {
            out[row * width] = sum[row];
            sum[row] = 0;
        }
        out++;
    }
    return out;
}

static inline float *add_one_hot(const TnColumn *column, const double *x, size_t rows, float *out,
                                 size_t width)
{
    for (size_t row = 0; row < rows; row++) {
        memset(out + row * width, 0, (size_t)column->categories * sizeof *out);
        if (x[row] >= 0 && x[row] < column->categories)
            out[row * width + (size_t)x[row]] = 1;
    }
    return out + column->categories;
}

/* Inlined with a constant `rows`, once for whole tiles and once for single rows. */
static inline int encode_rows(const TnEncoding *encoding, Cells cells, size_t first, size_t rows,
                              float *features)
{
    const TnRamp *ramps = encoding->ramps;
    size_t width = encoding->features;
    float *out = features + first * width;
    int finite = 1;
    for (size_t index = 0; index < encoding->column_count; index++) {
        const TnColumn *column = &encoding->columns[index];
        double x[TILE];
        for (size_t row = 0; row < rows; row++) {
            x[row] = cell(cells, first + row, index);
            finite &= !(fabs(x[row]) > DBL_MAX);
        }
        out = column->ramps ? add_ramps(column, ramps, x, rows, out, width)
                            : add_one_hot(column, x, rows, out, width);
        ramps += column->ramps;
        if (!column->blank_flag)
            continue;
        for (size_t row = 0; row < rows; row++)
            out[row * width] = x[row] != x[row];
        out++;
    }
    return finite;
}

int tn_encode(const TnEncoding *encoding, const void *values, int is_double, size_t rows,
              size_t row_step, size_t column_step, float *features)
{
    Cells cells = {values, is_double, row_step, column_step};
    int finite = 1;
    size_t row = 0;
    for (; row + TILE <= rows; row += TILE)
        finite &= encode_rows(encoding, cells, row, TILE, features);
    for (; row < rows; row++)
        finite &= encode_rows(encoding, cells, row, 1, features);
    return finite;
}

void tn_encode_jacobian(const TnEncoding *encoding, const double *cells, size_t rows,
                        size_t outputs, const float *by_feature, double *by_cell)
{
    for (size_t line = 0; line < rows * outputs; line++) {
        const double *x = cells + line / outputs * encoding->column_count;
        const TnRamp *ramp = encoding->ramps;
        for (size_t index = 0; index < encoding->column_count; index++) {
            const TnColumn *column = &encoding->columns[index];
            float z = standardise(column, x[index]);
            double sum = 0;
            for (int32_t k = 0; k < column->ramps; k++, ramp++) {
                if (ramp->low <= z && z < ramp->high)
                    sum += (double)ramp->slope * *by_feature;
                by_feature += ramp->ends_feature;
            }
            by_feature += column->categories + column->blank_flag;
            *by_cell++ = isnan(x[index]) ? 0 : sum * column->scale;
        }
    }
}
