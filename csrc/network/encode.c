/* The encoder's entry points. */
#include "network/encode.h"

#include "platform/kernels.h"

static TnSteps steps_of(size_t rows, size_t columns, bool by_column) {
    return by_column ? (TnSteps){1, rows} : (TnSteps){columns, 1};
}

bool tn_encode(const TnEncoding *encoding, const void *values, size_t rows, bool doubles,
               bool cells_by_column, float *features, bool features_by_column) {
    size_t columns = encoding->column_count;
    TnCells cells = {values, rows, doubles, steps_of(rows, columns, cells_by_column)};
    TnSteps steps = steps_of(rows, encoding->features, features_by_column);
    return current_kernels()->encode_rows(encoding, &cells, features, steps);
}

void tn_encode_jacobian(const TnEncoding *encoding, const double *cells, size_t rows,
                        size_t outputs, const float *by_feature, double *by_cell) {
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
