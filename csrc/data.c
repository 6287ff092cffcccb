/* What training needs to know of its data, found in one pass and without a copy. */
#include <float.h>

#include "pass.h"

size_t tnn_count_finite(const void *values, size_t count, bool doubles) {
    enum { RUN = 256 }; /* a fixed length without an early exit, so that it vectorises */
    size_t at = 0;
    for (; at + RUN <= count; at += RUN) {
        int bad = 0;
        for (size_t i = 0; i < RUN; i++)
            bad |= !(fabsf(float_at(values, at + i, doubles)) <= FLT_MAX);
        if (bad) break;
    }
    while (at < count && isfinite(float_at(values, at, doubles))) at++;
    return at;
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

static void count_classes(const tnn_dataset *data, size_t classes, double *counts) {
    Rows rows = {data->index, 0, data->rows};
    for (size_t n = 0; n < rows.count; n++) {
        size_t row = row_at(rows, n);
        double label = matrix_at(&data->y, row, 0), weight = data->weights ? data->weights[row] : 1;
        if (label >= 0 && label < (double)classes) counts[(size_t)label] += weight;
    }
}

static double entropy_term(double share) { return share > 0 ? -share * log(share) : 0; }

tnn_status tnn_describe_targets(tnn_dataset *data, size_t outputs, tnn_loss loss, bool softmax,
                                tnn_targets *targets) {
    enum { RUN = 256 }; /* rows that stay in the cache from one column to the next */
    const tnn_matrix *y = &data->y;
    Rows all = {data->index, 0, data->rows};
    bool labels = y->columns != outputs, plain = !all.index && !data->weights && y->layout == 0;
    double *sums = calloc(outputs, 2 * sizeof(double));
    if (!sums) return TNN_NO_MEMORY;
    double *origins = sums + outputs, total_weight = add_weights(all, data->weights);
    Spread spread = {INFINITY, -INFINITY, 0};
    for (size_t i = 0; i < y->columns; i++) origins[i] = matrix_at(y, row_at(all, 0), i);
    for (size_t first = 0; first < all.count; first += RUN) {
        size_t count = smaller(all.count - first, RUN);
        for (size_t i = 0; i < y->columns; i++) /* the plain case gets a loop without branches */
            sums[i] += plain ? add_column(&(tnn_matrix){y->data, y->rows, y->columns, 0}, i,
                                          origins[i], (Rows){NULL, first, count}, NULL, &spread)
                             : add_column(y, i, origins[i], (Rows){all.index, first, count},
                                          data->weights, &spread);
    }
    double variance = spread.squares / total_weight, entropy = 0;
    if (labels) { /* each stands for a row of zeros with a single 1 */
        sums[0] = origins[0] = 0;
        count_classes(data, outputs, sums);
        variance = 1;
    }
    for (size_t i = 0; i < outputs; i++) {
        double offset = sums[i] / total_weight, mean = origins[i] + offset;
        variance -= offset * offset;
        entropy += entropy_term(mean) + (softmax ? 0 : entropy_term(1 - mean));
    }
    free(sums);
    double constant = loss == TNN_MSE ? fmax(variance, 0) : entropy;
    if (loss == TNN_MSE || !softmax) constant /= (double)outputs;
    *targets = (tnn_targets){spread.low, spread.high, constant};
    data->mean_weight = total_weight / (double)all.count;
    bool finite = isfinite((float)spread.low) && isfinite((float)spread.high);
    return finite && isfinite(spread.squares) ? TNN_OK : TNN_NOT_FINITE;
}
