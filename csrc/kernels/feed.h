/* Brings a block of the caller's rows to the first layer, and checks that they are finite. */
#ifndef TNN_FEED_H
#define TNN_FEED_H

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

INLINE bool reads_in_place(const Layer *first, const tnn_matrix *x, Rows rows) {
    return first->row_sums && x->layout == 0 && !rows.index;
}

/* False if a value is not finite. Rows that are read in place are left to was_finite(). */
INLINE bool feed(Layer *first, const tnn_matrix *x, Rows rows, size_t stride) {
    first->in_rows = NULL;
    if (reads_in_place(first, x, rows)) {
        size_t inputs = first->inputs;
        const float *values = (const float *)x->data + rows.first * inputs;
        bool skips_zeros = first->outputs > 2 * LANES && /* with fewer, gathering costs more */
                           suits_sparse(first->outputs, rows.count, inputs, LANES) &&
                           nearly_all_zero(values, inputs, rows.count, inputs);
        if (!skips_zeros) first->in_rows = values;
    }
    return first->in_rows || gather(x, rows, first->in, stride);
}

/* After the product. An input that is not finite spoils its sums, which are far fewer to check. */
INLINE bool was_finite(const Layer *first, size_t rows) {
    if (!first->in_rows) return true;
    size_t count = rows * first->inputs;
    return all_finite(first->row_sums, 1, rows * round_up(first->outputs, LANES), 0) ||
           tnn_count_finite(first->in_rows, count, false) == count;
}

#endif
