/* Loads a block of the caller's rows for the first layer, and checks that they are finite. */
#ifndef TNN_INPUTS_H
#define TNN_INPUTS_H

#include "kernels/dense/lookup.h"
#include "kernels/gather.h"
#include "kernels/matmul/nonzero.h"

/* `count` runs of `length` floats, rounded up to whole vectors. */
static bool all_finite(const float *values, size_t count, size_t length, size_t stride) {
    vec check = vec_zero();
    for (; count; count--, values += stride)
        for (size_t at = 0; at < length; at += LANES)
            check = vec_check_finite(check, vec_load(values + at));
    return vec_check_passed(check);
}

INLINE bool reads_in_place(const Workspace *work, const tnn_matrix *x, Rows rows) {
    return work->row_sums && !work->lookup && x->layout == 0 && !rows.index;
}

/* False if a value is not finite. Rows that are read in place are left to inputs_were_finite(). */
INLINE bool load_inputs(Workspace *work, const tnn_matrix *x, Rows rows) {
    const Layer *first = work->layer;
    work->in_rows = NULL;
    if (reads_in_place(work, x, rows)) {
        size_t inputs = first->inputs;
        const float *values = (const float *)x->data + rows.first * inputs;
        bool skips_zeros = first->outputs > 2 * LANES && /* with fewer, gathering costs more */
                           suits_sparse(first->outputs, rows.count, inputs, LANES) &&
                           nearly_all_zero(values, inputs, rows.count, inputs);
        if (!skips_zeros) work->in_rows = values;
    }
    bool finite = work->in_rows || gather(x, rows, first->in, work->stride);
    if (work->lookup) read_entries(work, rows.count);
    return finite;
}

/* After the product. An input that is not finite makes its sums so, and they are far fewer. */
INLINE bool inputs_were_finite(const Workspace *work, size_t rows) {
    if (!work->in_rows) return true;
    if (all_finite(work->row_sums, 1, rows * round_up(work->layer->outputs, LANES), 0)) return true;
    for (size_t at = 0; at < rows * work->layer->inputs; at++)
        if (!isfinite(work->in_rows[at])) return false;
    return true;
}

#endif
