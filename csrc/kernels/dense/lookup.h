/* A first layer that costs by a table's columns, and not by their knots or categories.
 *
 * All the ramps of one column are straight between two neighbouring knots, and so is whatever a
 * neuron adds up from them. Their weighted sums at each knot are tabulated once for all the rows. A
 * row then interpolates between two entries, however many ramps there are. A category takes one
 * entry, as in an embedding. The table is linear in the weights, so its gradient folds back into
 * theirs exactly, and the optimizers never know of it. tinynn/tables/lookup.py lays it out. */
#ifndef TNN_LOOKUP_H
#define TNN_LOOKUP_H

#include "kernels/dense/workspace.h"
#include "kernels/gather.h"
#include "kernels/matmul/tiles.h"

/* The table's rows are padded to whole vectors, and the weights' are not. */
INLINE void tabulate_strip(const tnn_lookup *lookup, size_t outputs, const float *weights,
                           float *table, size_t left, int width) {
    const tnn_term *term = lookup->terms;
    size_t padded = round_up(outputs, LANES);
    vec before[STRIP_WIDEST];
    EACH_COLUMN before[j] = vec_zero();
    for (size_t number = 0; number <= lookup->entry_count; number++, table += padded) {
        tnn_entry entry = lookup->entries[number];
        vec rise[STRIP_WIDEST];
        EACH_COLUMN rise[j] = vec_zero();
        for (const tnn_term *end = term + entry.terms; term < end; term++) {
            const float *row = weights + term->feature * outputs + left;
            vec factor = vec_splat(term->factor);
            EACH_COLUMN rise[j] = vec_fma(factor, vec_load(row + j * LANES), rise[j]);
        }
        EACH_COLUMN {
            before[j] = entry.continues ? before[j] + rise[j] : rise[j];
            vec_store(table + left + j * LANES, before[j]);
        }
    }
}

/* Writes the parameters of `network` with the table in place of its first layer. `tabled` has room
 * for the table with rows padded to whole vectors, then the other layers and a spare vector. */
static void tabulate(const tnn_lookup *lookup, const tnn_network *network, const float *parameters,
                     float *tabled) {
    size_t outputs = network->sizes[1], first_layer = (network->sizes[0] + 1) * outputs;
    size_t rows = lookup->entry_count + 1, padded = round_up(outputs, LANES);
    EACH_STRIP(outputs, tabulate_strip, lookup, outputs, parameters, tabled)
    if (padded != outputs) pack_rows(tabled, padded, rows, outputs, tabled);
    memcpy(tabled + rows * outputs, parameters + first_layer,
           (network->count - first_layer + TNN_MAX_LANES) * sizeof(float));
}

/* tabulate_strip() in reverse: an entry's slope also counts for those that it continues. */
INLINE void fold_strip(const tnn_lookup *lookup, size_t outputs, const float *by_entry,
                       float *by_weight, size_t left, int width) {
    const tnn_term *term = lookup->terms + lookup->term_count;
    mask real = vec_lanes_below(outputs - left - (size_t)(width - 1) * LANES);
    vec slope[STRIP_WIDEST];
    EACH_COLUMN slope[j] = vec_zero();
    for (size_t number = lookup->entry_count + 1; number--;) {
        tnn_entry entry = lookup->entries[number];
        EACH_COLUMN {
            vec own = vec_load(by_entry + number * outputs + left + j * LANES);
            slope[j] += j + 1 == width ? vec_where(real, own) : own;
        }
        for (const tnn_term *first = term - entry.terms; term > first;) {
            term--;
            float *row = by_weight + term->feature * outputs + left;
            vec factor = vec_splat(term->factor);
            EACH_COLUMN vec_store(row + j * LANES,
                                  vec_fma(factor, slope[j], vec_load(row + j * LANES)));
        }
        if (!entry.continues) EACH_COLUMN slope[j] = vec_zero();
    }
}

/* Turns the gradient of the tabled parameters into that of the network's own. */
static void fold_gradient(const tnn_lookup *lookup, const tnn_network *network, const float *tabled,
                          float *gradient) {
    size_t outputs = network->sizes[1], first_layer = (network->sizes[0] + 1) * outputs;
    memset(gradient, 0, first_layer * sizeof(float));
    EACH_STRIP(outputs, fold_strip, lookup, outputs, tabled, gradient)
    memcpy(gradient + first_layer, tabled + (lookup->entry_count + 1) * outputs,
           (network->count - first_layer) * sizeof(float));
    vec_store(gradient + network->count, vec_zero());
}

/* Turns the loaded block's entry numbers into work->entries. None can lead out of the table. */
static void read_entries(Workspace *work, size_t rows) {
    const tnn_lookup *lookup = work->lookup;
    const float *numbers = work->layer->in + lookup->plain * work->stride;
    vec first = vec_splat((float)lookup->plain), last = vec_splat((float)(lookup->entry_count - 1));
    for (size_t column = 0; column < lookup->categories + lookup->curves; column++) {
        bool curve = column >= lookup->categories;
        for (size_t row = 0; row < rows; row += LANES) {
            vec number = vec_load(numbers + row);
            number = vec_min(last, first + vec_where(number > 0.0f, number));
            bits whole = vec_bits(number + 0x1p23f) & 0x7FFFFFu; /* lands in the lowest bits */
            memcpy(work->entries + column * work->stride + row, &whole, sizeof whole);
        }
        numbers += (curve ? 2 : 1) * work->stride;
    }
}

/* Where the first curve's shares are, among the loaded inputs. */
INLINE const float *first_shares(const Workspace *work) {
    return work->layer->in + (work->lookup->plain + work->lookup->categories + 1) * work->stride;
}

/* Adds the biases and each row's entries to work->row_sums, which hold the plain inputs' sums. */
INLINE void add_entries(Workspace *work, const float *table, size_t rows, bool rectify, size_t left,
                        int width) {
    const tnn_lookup lookup = *work->lookup;
    size_t outputs = work->layer->outputs, stride = work->stride, padded = round_up(outputs, LANES);
    const float *biases = (table += left) + lookup.entry_count * outputs;
    const float *shares = first_shares(work);
    const uint32_t *entries = work->entries;
    float *sums = work->row_sums + left;
    for (size_t row = 0; row < rows; row++, sums += padded) {
        const uint32_t *entry = entries + row;
        const float *share = shares + row;
        vec near[STRIP_WIDEST], far[STRIP_WIDEST]; /* two chains hide the additions' delay */
        prefetch_some(&work->prefetch);
        EACH_COLUMN near[j] = vec_load(biases + j * LANES);
        EACH_COLUMN far[j] = lookup.plain ? vec_load(sums + j * LANES) : vec_zero();
        for (size_t count = lookup.categories; count; count--, entry += stride) {
            const float *values = table + *entry * outputs;
            EACH_COLUMN near[j] += vec_load(values + j * LANES);
        }
        for (size_t count = lookup.curves; count; count--, entry += stride, share += 2 * stride) {
            const float *values = table + *entry * outputs;
            vec along = vec_splat(*share), rest = 1.0f - along;
            EACH_COLUMN {
                near[j] = vec_fma(rest, vec_load(values + j * LANES), near[j]);
                far[j] = vec_fma(along, vec_load(values + outputs + j * LANES), far[j]);
            }
        }
        EACH_COLUMN {
            vec sum = near[j] + far[j];
            vec_store(sums + j * LANES, rectify ? relu(sum) : sum);
        }
    }
}

/* The first layer's `out` = its weighted sums, put through a ReLU if `rectify`. */
static void lookup_sums(Workspace *work, const float *table, size_t rows, bool rectify) {
    const Layer *layer = work->layer;
    size_t outputs = layer->outputs, padded = round_up(outputs, LANES);
    if (work->lookup->plain)
        multiply(&(Product){.a = layer->in, .a_row = 1, .a_step = work->stride, .b = table,
                            .b_row = outputs, .c = work->row_sums, .c_row = padded,
                            .depth = work->lookup->plain, .prefetch = &work->prefetch},
                 rows, outputs);
    EACH_STRIP(outputs, add_entries, work, table, rows, rectify)
    if (work->stride == 1) memcpy(layer->out, work->row_sums, padded * sizeof(float));
    else lay_across_lanes(work->row_sums, padded, rows, outputs, layer->out, work->stride);
}

/* add_entries() in reverse: adds each row's delta to the slopes of the entries that it used. */
INLINE void add_deltas(Workspace *work, const float *deltas, float *gradient, size_t rows,
                       size_t left, int width) {
    const tnn_lookup lookup = *work->lookup;
    size_t padded = work->layer->gradient_stride, stride = work->stride;
    float *biases = (gradient += left) + lookup.entry_count * padded;
    const float *shares = first_shares(work);
    const uint32_t *entries = work->entries;
    vec total[STRIP_WIDEST];
    EACH_COLUMN total[j] = vec_zero();
    for (size_t row = 0; row < rows; row++, deltas += padded) {
        const uint32_t *entry = entries + row;
        const float *share = shares + row;
        vec delta[STRIP_WIDEST];
        EACH_COLUMN total[j] += delta[j] = vec_load(deltas + left + j * LANES);
        for (size_t count = lookup.categories; count; count--, entry += stride) {
            float *slopes = gradient + *entry * padded;
            EACH_COLUMN vec_store(slopes + j * LANES, vec_load(slopes + j * LANES) + delta[j]);
        }
        for (size_t count = lookup.curves; count; count--, entry += stride, share += 2 * stride) {
            float *near = gradient + *entry * padded, *far = near + padded;
            vec along = vec_splat(*share), rest = 1.0f - along;
            EACH_COLUMN {
                vec_store(near + j * LANES, vec_fma(rest, delta[j], vec_load(near + j * LANES)));
                vec_store(far + j * LANES, vec_fma(along, delta[j], vec_load(far + j * LANES)));
            }
        }
    }
    EACH_COLUMN vec_store(biases + j * LANES, vec_load(biases + j * LANES) + total[j]);
}

/* The block's share of the table's gradient. */
static void lookup_gradient(Workspace *work, size_t rows, float *gradient, bool add) {
    const Layer *layer = work->layer;
    size_t padded = layer->gradient_stride;
    const float *deltas = layer->delta; /* a single row's neurons are across the lanes already */
    if (work->stride > 1) {
        transpose(layer->delta, work->stride, layer->outputs, rows, work->spare, padded);
        deltas = work->spare;
    }
    if (!add) memset(gradient, 0, (layer->inputs + 1) * padded * sizeof(float));
    if (work->lookup->plain)
        multiply(&(Product){.a = layer->in, .a_row = work->stride, .a_step = 1, .b = deltas,
                            .b_row = padded, .c = gradient, .c_row = padded, .depth = rows,
                            .start = gradient, .prefetch = &work->prefetch},
                 work->lookup->plain, layer->outputs);
    EACH_STRIP(layer->outputs, add_deltas, work, deltas, gradient, rows)
}

#endif
