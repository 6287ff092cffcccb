/* What training needs to know of its data, found in one pass and without a copy. */
#include <float.h>

#include "pass.h"

static inline float value_at(const void *values, size_t at, bool doubles) {
    return doubles ? (float)((const double *)values)[at] : ((const float *)values)[at];
}

size_t tnn_count_finite(const void *values, size_t count, bool doubles) {
    enum { RUN = 256 }; /* a fixed length without an early exit, so that it vectorises */
    size_t at = 0;
    for (; at + RUN <= count; at += RUN) {
        int bad = 0;
        for (size_t i = 0; i < RUN; i++) bad |= !(fabsf(value_at(values, at + i, doubles)) <= FLT_MAX);
        if (bad) break;
    }
    while (at < count && isfinite(value_at(values, at, doubles))) at++;
    return at;
}

static double entropy_term(double share) { return share > 0 ? -share * log(share) : 0; }

tnn_status tnn_describe_targets(tnn_dataset *data, size_t outputs, tnn_loss loss, bool softmax,
                                tnn_targets *targets) {
    const tnn_matrix y = data->y;
    bool labels = y.columns != outputs;
    double *sums = calloc(outputs, 2 * sizeof(double));
    if (!sums) return TNN_NO_MEMORY;
    /* Measuring from the first row keeps the variance of targets far from zero accurate. */
    double *origins = sums + outputs, squares = 0, total_weight = 0;
    double low = INFINITY, high = -INFINITY;
    Rows rows = {data->index, 0, data->rows};
    for (size_t i = 0; i < outputs && !labels; i++) origins[i] = matrix_at(&y, row_at(rows, 0), i);
    for (size_t n = 0; n < rows.count; n++) {
        size_t row = row_at(rows, n);
        double weight = data->weights ? data->weights[row] : 1, row_squares = 0;
        for (size_t column = 0; column < y.columns; column++) {
            double value = matrix_at(&y, row, column), offset = value - origins[column];
            low = value < low ? value : low;
            high = value > high ? value : high;
            row_squares += labels ? 1 + 0 * value : offset * offset; /* either way, keeps a NaN */
            if (!labels) sums[column] += weight * offset;
            else if (value >= 0 && value < (double)outputs) sums[(size_t)value] += weight;
        }
        squares += weight * row_squares;
        total_weight += weight;
    }
    double variance = squares / total_weight, entropy = 0;
    for (size_t i = 0; i < outputs; i++) {
        double offset = sums[i] / total_weight, mean = origins[i] + offset;
        variance -= offset * offset;
        entropy += entropy_term(mean) + (softmax ? 0 : entropy_term(1 - mean));
    }
    free(sums);
    double constant = loss == TNN_MSE ? fmax(variance, 0) : entropy;
    if (loss == TNN_MSE || !softmax) constant /= (double)outputs;
    *targets = (tnn_targets){low, high, constant};
    data->mean_weight = total_weight / (double)rows.count;
    return isfinite(squares) && isfinite((float)low) && isfinite((float)high) ? TNN_OK
                                                                              : TNN_NOT_FINITE;
}
