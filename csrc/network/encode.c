/* The encoder's entry points. */
#include "kernels/encoding.h"

#include "kernels/kernels.h"

bool tnn_encode(const tnn_encoding *encoding, const void *cells, size_t rows, int layout,
                float *features, bool by_column) {
    tnn_matrix matrix = {cells, rows, encoding->cells, layout};
    return current_kernels()->encode_rows(encoding, matrix, features, by_column);
}

tnn_status tnn_predict_doubles(const tnn_encoding *encoding, const tnn_network *networks,
                               size_t members, const double *cells, size_t rows, bool jacobian,
                               double *results) {
    return current_kernels()->predict_doubles(encoding, networks, members, cells, rows, jacobian,
                                              results);
}

/* Before the operation's weight. */
static double derivative(const tnn_column *column, const tnn_operation *operation, double x) {
    if (operation->kind == TNN_WAVE)
        return (16 * fabs(wave_position(operation, x)) - 8) / operation->first;
    float z = standardise(column, x);
    bool rising = operation->kind == TNN_RAMP && operation->low <= z && z < operation->high;
    return rising ? column->scale : 0;
}

void tnn_encode_jacobian(const tnn_encoding *encoding, const double *cells, size_t rows,
                         size_t outputs, const double *by_feature, double *by_cell) {
    for (size_t line = 0; line < rows * outputs; line++) {
        const double *x = cells + line / outputs * encoding->column_count;
        const tnn_operation *operation = encoding->operations;
        for (size_t index = 0; index < encoding->column_count; index++) {
            const tnn_column *column = &encoding->columns[index];
            double sum = 0;
            for (size_t k = 0; k < column->operations; k++, operation++) {
                sum += derivative(column, operation, x[index]) * operation->weight * *by_feature;
                by_feature += operation->ends_feature;
            }
            *by_cell++ = isnan(x[index]) ? 0 : sum;
        }
    }
}
