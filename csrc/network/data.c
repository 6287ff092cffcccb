/* Checks on data, and what training needs to know of it, found without a copy. */
#include <float.h>

#include "platform/rows.h"

/* Without an early exit, so that it vectorises. */
INLINE bool any_not_finite(const void *values, size_t start, size_t end, bool doubles) {
    int bad = 0;
    for (size_t at = start; at < end; at++)
        bad |= !(fabsf(float_at(values, at, doubles)) <= FLT_MAX);
    return bad;
}

size_t tnn_count_finite(const void *values, size_t count, bool doubles) {
    enum { RUN = 1024 };
    size_t at = 0;
    while (at < count && !any_not_finite(values, at, smaller(at + RUN, count), doubles)) at += RUN;
    while (at < count && isfinite(float_at(values, at, doubles))) at++;
    return smaller(at, count);
}

typedef struct { double low, high, squares; } Spread;

/* Adds one column of some rows to `spread`, and returns their weighted sum. Measuring from an
 * origin near the data keeps the variance of targets far from zero accurate. */
INLINE double add_column(const tnn_matrix *y, size_t column, double origin, Rows rows,
                         const float *weights, Spread *spread) {
    const tnn_matrix local = *y;
    double low = spread->low, high = spread->high, sum = 0, squares = 0;
    for (size_t n = 0; n < rows.count; n++) {
        size_t row = row_at(rows, n);
        double value = matrix_at(&local, row, column), offset = value - origin;
        double weighted = weights ? weights[row] * offset : offset;
        low = low < value ? low : value;
        high = high > value ? high : value;
        sum += weighted;
        squares += weighted * offset;
    }
    *spread = (Spread){low, high, spread->squares + squares};
    return sum;
}

static double add_weights(Rows rows, const float *weights) {
    double total = weights ? 0 : (double)rows.count;
    for (size_t n = 0; weights && n < rows.count; n++) total += weights[row_at(rows, n)];
    return total;
}

/* Adds up each class's weight. False, with `row` at it, for a label that is no class number. */
static bool count_classes(const tnn_dataset *data, size_t classes, double *counts, size_t *row) {
    Rows rows = {data->index, 0, data->rows};
    for (size_t n = 0; n < rows.count; n++) {
        size_t at = *row = row_at(rows, n);
        double label = matrix_at(&data->y, at, 0);
        if (!(label >= 0 && label < (double)classes) || label != (int)label) return false;
        counts[(int)label] += data->weights ? data->weights[at] : 1;
    }
    return true;
}

/* False, with `row` at it, for a row that does not add up to 1. */
static bool rows_sum_to_one(const tnn_dataset *data, size_t *row) {
    const tnn_matrix y = data->y;
    Rows rows = {data->index, 0, data->rows};
    for (size_t n = 0; n < rows.count; n++) {
        size_t at = *row = row_at(rows, n);
        double total = 0;
        for (size_t i = 0; i < y.columns; i++) total += matrix_at(&y, at, i);
        if (fabs(total - 1) > 0.05) return false; /* allows for rounded probabilities */
    }
    return true;
}

tnn_status tnn_describe_targets(tnn_dataset *data, size_t outputs, bool sum_to_one,
                                tnn_targets *targets, double *means) {
    enum { RUN = 256 }; /* rows that stay in the cache from one column to the next */
    const tnn_matrix *y = &data->y;
    Rows all = {data->index, 0, data->rows};
    bool labels = y->columns != outputs;
    double *sums = calloc(outputs, 2 * sizeof(double));
    if (!sums) return TNN_NO_MEMORY;
    double *origins = sums + outputs, total_weight = add_weights(all, data->weights);
    Spread spread = {INFINITY, -INFINITY, 0};
    for (size_t i = 0; i < y->columns; i++) origins[i] = matrix_at(y, row_at(all, 0), i);
    for (size_t first = 0; first < all.count; first += RUN) {
        Rows run = {all.index, first, smaller(all.count - first, RUN)};
        for (size_t i = 0; i < y->columns; i++)
            sums[i] += add_column(y, i, origins[i], run, data->weights, &spread);
    }
    double variance = spread.squares / total_weight;
    bool finite = isfinite((float)spread.low) && isfinite((float)spread.high) &&
                  isfinite(spread.squares);
    *targets = (tnn_targets){.low = spread.low, .high = spread.high};
    if (labels) { /* each stands for a row of zeros with a single 1 */
        sums[0] = origins[0] = targets->low = 0;
        variance = targets->high = 1;
        if (!count_classes(data, outputs, sums, &targets->row)) targets->fault = TNN_NOT_A_CLASS;
    } else if (sum_to_one && !rows_sum_to_one(data, &targets->row)) {
        targets->fault = TNN_SUM_NOT_ONE;
    }
    for (size_t i = 0; i < outputs; i++) {
        double offset = sums[i] / total_weight;
        variance -= offset * offset;
        means[i] = origins[i] + offset;
    }
    free(sums);
    targets->variance = fmax(variance, 0) / (double)outputs;
    data->mean_weight = total_weight / (double)all.count;
    return finite ? TNN_OK : TNN_NOT_FINITE;
}
