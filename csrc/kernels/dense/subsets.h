/* The gradient of a ReLU layer that feeds one output neuron, by additions alone.
 *
 * There each delta is either zero or the row's own delta times the neuron's outgoing weight. So,
 * but for that weight, a neuron's gradient is the sum of `inputs * delta` over the rows in which it
 * is active. Four rows have only sixteen subsets. Their sums are tabled once, and each neuron then
 * adds one entry where a product would take four multiply-adds: the "method of four Russians". */
#ifndef TNN_SUBSETS_H
#define TNN_SUBSETS_H

#include "kernels/dense/workspace.h"
#include "kernels/matmul/sparse.h"

/* The layer whose gradient is best taken in this way for this block, or NULL. */
INLINE const Layer *layer_for_subsets(const Workspace *work, size_t rows) {
    if (!work->subsets) return NULL;
    const Layer *layer = work->layer + work->layers - 2;
    bool skips_zeros = layer == work->layer &&
                       suits_sparse(layer->outputs, layer->inputs, rows, LANES) &&
                       nearly_all_zero(layer->in, work->stride, layer->inputs, rows);
    return skips_zeros ? NULL : layer;
}

#if LANES == 1
INLINE void subset_gradient(Workspace *work, const Layer *layer, const float *parameters,
                            size_t rows, float *gradient, bool add) {
    (void)work, (void)layer, (void)parameters, (void)rows, (void)gradient, (void)add;
}
#else

enum {
    TABLES_WIDEST = (SUBSET_INPUTS + LANES - 1) / LANES, /* both in vectors */
    TABLES_DEEPEST = SUBSET_ROWS / LANES,
};

/* One table for each four rows. Entry s is the sum of the rows whose bits are set in s. */
INLINE void fill_tables(const Layer *layer, const Patch *patch, size_t stride, float *tables,
                        int width) {
    const float *delta = layer[1].delta;
    size_t first = patch->first, end = first + patch->depth;
    for (size_t done = 0; done < patch->rows; done += LANES) {
        const char *inputs[LANES];
        point_at_rows(layer->in, stride * sizeof(float),
                      (Rows){NULL, patch->top + done, patch->rows - done}, inputs);
        float *table = tables + done;
        for (size_t row = first; row < end; row += 4, table += SUBSETS * width * LANES) {
            vec four[4], sums[SUBSETS] = {vec_zero()};
            OPAQUE(row);
            load_four(inputs, row, false, four);
            UNROLL for (int i = 0; i < 4; i++) sums[1 << i] = four[i] * delta[row + i];
            UNROLL for (int s = 0; s < SUBSETS; s++) {
                int upper = s & (s - 1); /* without its lowest bit */
                if (upper) sums[s] = sums[upper] + sums[s - upper];
                vec_store(table + s * width * LANES, sums[s]);
            }
        }
    }
}

/* Adds the patch's share of the rows to each neuron's row of work->sparse.sums. */
INLINE void add_subsets(Workspace *work, const Layer *layer, const Patch *patch,
                        const float *outgoing, int width) {
    static const float zeros[TABLES_WIDEST * LANES];
    float *sums = work->sparse.sums, *tables = work->sparse.panel;
    size_t stride = work->stride;
    const float *start = patch->first ? sums : zeros, *end = outgoing + patch->columns;
    const float *out = layer->out + patch->left * stride + patch->first;
    size_t entry = (size_t)width * LANES, start_step = patch->first ? entry : 0;
    size_t vectors = patch->depth / LANES;
    fill_tables(layer, patch, stride, tables, width);
    for (; outgoing < end; outgoing++, out += stride, start += start_step, sums += entry) {
        vec results[TABLES_WIDEST];
        prefetch_some(&work->prefetch);
        UNROLL for (size_t v = 0; v < TABLES_DEEPEST; v++) {
            if (v && v == vectors) break;
            size_t active = vec_nonzero(vec_load(out + v * LANES));
            UNROLL for (size_t four = 0; four < LANES / 4; four++, active /= SUBSETS) {
                const float *chosen = tables + active % SUBSETS * entry;
                OPAQUE(chosen);
                chosen += (v * LANES / 4 + four) * SUBSETS * entry;
                EACH_COLUMN {
                    vec sum = vec_load(chosen + j * LANES);
                    results[j] = v || four ? results[j] + sum : sum;
                }
            }
        }
        vec weight = vec_splat(*outgoing);
        EACH_COLUMN vec_store(sums + j * LANES,
                              vec_fma(results[j], weight, vec_load(start + j * LANES)));
    }
}

typedef void AddSubsets(Workspace *work, const Layer *layer, const Patch *patch,
                        const float *outgoing);
#define DEFINE_SUBSETS(w)                                                                          \
    static void add_subsets_##w(Workspace *work, const Layer *layer, const Patch *patch,           \
                                const float *outgoing) {                                           \
        if (w <= TABLES_WIDEST) add_subsets(work, layer, patch, outgoing, w);                      \
    }
#define LIST_SUBSETS(w) [w] = add_subsets_##w,
#define TABLE_WIDTHS(DO) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10)
TABLE_WIDTHS(DEFINE_SUBSETS)
static AddSubsets *const ADD_SUBSETS[] = {TABLE_WIDTHS(LIST_SUBSETS)};

/* As dense_gradient(), but it needs only the delta of the output neuron, which is layer[1]. A patch
 * is some of the inputs by some of the neurons, and its depth some of the block's rows. */
static void subset_gradient(Workspace *work, const Layer *layer, const float *parameters,
                            size_t rows, float *gradient, bool add) {
    size_t inputs = layer->inputs + 1, strips = divide_up(inputs, TABLES_WIDEST * LANES);
    size_t depth = round_up(rows, LANES), parts = divide_up(depth, TABLES_DEEPEST * LANES);
    gradient += layer->gradient_offset;
    Product result = {.c = gradient, .c_row = layer->gradient_stride,
                      .start = add ? gradient : NULL};
    for (size_t left = 0; left < layer->outputs; left += SPARSE_COLUMNS) {
        Patch patch = {.left = left, .columns = smaller(layer->outputs - left, SPARSE_COLUMNS)};
        const float *outgoing = parameters + layer[1].offset + left;
        for (size_t strip = 1; strip <= strips; strip++, patch.top += patch.rows) {
            patch.rows = share_start(inputs, strips, strip, LANES) - patch.top;
            patch.width = round_up(patch.rows, LANES);
            patch.first = 0;
            for (size_t part = 1; part <= parts; part++, patch.first += patch.depth) {
                patch.depth = share_start(depth, parts, part, LANES) - patch.first;
                ADD_SUBSETS[patch.width / LANES](work, layer, &patch, outgoing);
            }
            store_patch(&result, &patch, work->sparse.sums);
        }
    }
}

#endif
#endif
