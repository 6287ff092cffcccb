/* Runs the code that an exported header holds, as with real="int". A chip has its own way to
 * multiply, divide and read constants, and so has this: the rest is the templates'. */
#include "integers.h"

#include "kernels/kernels.h"
#include "platform/threads.h"

typedef int64_t tnn_real, tnn_whole, tnn_knot;
typedef uint64_t tnn_span;
typedef int32_t tnn_count;
#define tnn_WHOLE 1
#define tnn_CATEGORIES 1
#define tnn_CYCLES 1
#define tnn_BEYOND INT64_MAX
#define tnn_BLANK INT64_MIN
#define tnn_is_blank(reading) ((reading) == tnn_BLANK)
#define tnn_input(x, i) ((void)(i), *(x))
#define tnn_neuron tnn_chip_neuron /* tinynn.h has that name */

#include "../tinynn/export/c/templates/platform.h"
#include "../tinynn/export/c/templates/integer_arithmetic.h"

#undef tnn_KERNEL
#undef tnn_COUNT
#undef tnn_KNOT
#define tnn_KERNEL tnn_INLINE
#define tnn_COUNT(table, i) ((const tnn_count *)(table))[i]
#define tnn_KNOT(i) ((const tnn_knot *)knots)[i]
#define tnn_fraction(part, whole) (tnn_value)smaller((part) * CERTAIN / (whole), CERTAIN - 1)

#include "../tinynn/export/c/templates/integer_link.h"
#include "../tinynn/export/c/templates/integer_locate.h"
#include "../tinynn/export/c/templates/integer_softmax.h"

enum { TASK_ROWS = 2048 };

typedef struct {
    const Kernels *kernels;
    const tnn_integer_model *model;
    tnn_matrix cells;
    double *results;
    const tnn_control *control;
    size_t widest; /* of the layers' inputs and outputs, with room for whole vectors */
    int status;
} Job;

typedef struct {
    int16_t *values;   /* a block of rows in two layers */
    tnn_value *logits; /* of one row */
    tnn_real *shares;
} Scratch;

void tnn_locate_readings(const tnn_integer_table *table, const double *readings, size_t count,
                         tnn_integer_position *restrict positions) {
    tnn_whole blank = (tnn_whole)table->least - 1;
    for (size_t row = 0; row < count; row++) {
        tnn_whole reading = (tnn_whole)readings[row];
        if (reading == blank) reading = tnn_BLANK;
        tnn_value share;
        tnn_count place = tnn_locate(&reading, (const int8_t *)table->knots, 0, &share);
        positions[row] = (tnn_integer_position){(uint32_t)place, share};
    }
}

/* Writes one table's features for a block of rows. False if a cell is infinite. */
INLINE bool encode_block(const Job *job, const tnn_integer_table *table, Rows rows, int16_t *out) {
    double readings[INTEGER_ROWS];
    tnn_integer_position positions[INTEGER_ROWS];
    bool in_double = job->model->double_readings;
    if (!job->kernels->integer_readings(table, &job->cells, rows, in_double, readings))
        return false;
    if (!table->positions) tnn_locate_readings(table, readings, rows.count, positions);
    IntegerRows features = {out, rows.count, job->widest};
    job->kernels->interpolate_integers(table, readings, positions, features);
    return true;
}

INLINE void write_targets(const tnn_integer_target *targets, size_t count, const int16_t *sums,
                          double *results) {
    for (size_t at = 0; at < count; at++) {
        const tnn_integer_target *own = &targets[at];
        tnn_whole output = tnn_link(sums[at] * own->factor, (int8_t)own->shift, own->offset,
                                    own->floored, own->logged, own->ceiling);
        double value = ((double)output / own->scale - own->center) / own->divisor;
        results[at] = own->logged ? log(fmax(value, own->least)) : value;
    }
}

/* Of two classes the network gives the second's sum alone, and the first's is 0. */
INLINE void write_probabilities(unsigned factor, size_t count, const int16_t *sums, Scratch scratch,
                                double *results) {
    tnn_value *logits = scratch.logits;
    tnn_real *shares = scratch.shares;
    int classes = (int)larger(count, 2), halvings = 0;
    while ((classes - 1) >> halvings) halvings++;
    logits[0] = 0;
    for (size_t at = 0; at < count; at++) logits[at + (count == 1)] = sums[at];
    int best = tnn_highest(logits, classes);
    tnn_share_out((unsigned *)logits, classes, best, factor, halvings, shares);
    for (size_t at = 0; at < count; at++) results[at] = (double)shares[at + (count == 1)] / CERTAIN;
}

static tnn_status predict_block(const Job *job, Rows rows, Scratch scratch) {
    const tnn_integer_model *model = job->model;
    const tnn_integer_layer *last = model->layers + model->layer_count - 1;
    int16_t *in = scratch.values, *out = in + rows.count * job->widest, *features = in;
    for (size_t number = 0; number < model->table_count; number++) {
        if (!encode_block(job, &model->tables[number], rows, features)) return TNN_NOT_FINITE;
        features += model->tables[number].features;
    }
    for (const tnn_integer_layer *layer = model->layers; layer <= last; layer++) {
        IntegerRows outputs = {out, rows.count, job->widest};
        job->kernels->integer_neurons(layer, in, layer == last ? INT16_MIN : 0, outputs);
        out = in, in = outputs.values;
    }
    for (size_t row = rows.first; row < rows.first + rows.count; row++, in += job->widest) {
        double *results = job->results + row * last->outputs;
        if (model->targets) write_targets(model->targets, last->outputs, in, results);
        else write_probabilities(model->logit_factor, last->outputs, in, scratch, results);
    }
    return interrupted(job->control) ? TNN_INTERRUPTED : TNN_OK;
}

static void predict_task(void *context, size_t task, size_t worker) {
    (void)worker;
    Job *job = context;
    size_t first = task * TASK_ROWS, end = smaller(first + TASK_ROWS, job->cells.rows);
    size_t block = smaller(INTEGER_ROWS, end - first);
    Scratch scratch = {allocate(2 * block * job->widest, sizeof(int16_t)),
                       allocate(job->widest, sizeof(tnn_value)),
                       allocate(job->widest, sizeof(tnn_real))};
    tnn_status status = scratch.values && scratch.logits && scratch.shares ? TNN_OK : TNN_NO_MEMORY;
    for (; first < end && status == TNN_OK; first += block) {
        Rows rows = {NULL, first, smaller(block, end - first)};
        status = predict_block(job, rows, scratch);
    }
    if (status != TNN_OK) SHARED_STORE(int, job->status, (int)status);
    release(scratch.values);
    release(scratch.logits);
    release(scratch.shares);
}

tnn_status tnn_predict_integers(const tnn_integer_model *model, const void *cells, size_t rows,
                                size_t columns, int layout, double *results, int threads,
                                const tnn_control *control) {
    size_t widest = model->layers->inputs, tasks = divide_up(rows, TASK_ROWS);
    for (size_t k = 0; k < model->layer_count; k++)
        widest = larger(widest, model->layers[k].outputs);
    widest = round_up(widest, TNN_MAX_LANES) + TNN_MAX_LANES;
    Job job = {current_kernels(), model, {cells, rows, columns, layout}, results, control, widest,
               TNN_OK};
    Threads *started = threads_start(smaller((size_t)threads, tasks));
    threads_run(started, tasks, predict_task, &job);
    threads_stop(started);
    return (tnn_status)job.status;
}
