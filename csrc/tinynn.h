/* The C API of the neuron and the engine. The caller owns every array, and scratch lasts for one
 * call, so calls may run at the same time. */
#ifndef TINYNN_H
#define TINYNN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* cdef begin */
/* The widest vector, in floats. A network's parameters are followed by this many spare zeros. */
#define TNN_MAX_LANES 16
#define TNN_MAX_THREADS 64

typedef enum {
    TNN_OK, TNN_NO_MEMORY, TNN_NOT_FINITE, TNN_EPS_TOO_SMALL, TNN_INTERRUPTED, TNN_STOPPED_EARLY
} tnn_status;
typedef enum {
    TNN_IDENTITY, TNN_STEP, TNN_SIGMOID, TNN_TANH, TNN_RELU, TNN_SILU, TNN_SOFTMAX
} tnn_activation;
typedef enum { TNN_FORWARD, TNN_CENTRAL, TNN_BACKPROP } tnn_method;
/* TNN_DOT is the sum of output * target, so its targets are the slopes to carry back. */
typedef enum { TNN_MSE, TNN_MAE, TNN_CROSS_ENTROPY, TNN_POISSON, TNN_LOG, TNN_DOT } tnn_loss;
typedef enum { TNN_SGD, TNN_ADAM, TNN_SOAP } tnn_optimizer;
/* Flags for a matrix that is not float32, row after row. */
enum { TNN_FLOAT64 = 1, TNN_BY_COLUMN = 2 };

/* Name of the n-th instruction set that this CPU runs, fastest first; NULL past the last. */
const char *tnn_isa_available(int n);
void tnn_isa_select(int n);
const char *tnn_isa(void);
int tnn_lanes(void);
bool tnn_has_threads(void);
bool tnn_has_bfloat16(void);
const char *tnn_compiler(void);

/* Lets another thread watch a long call and stop it. It starts as zeros. A call that nobody
 * watches takes NULL. */
typedef struct { int stop; size_t done; } tnn_control;
void tnn_stop(tnn_control *control);
size_t tnn_done(const tnn_control *control);

/* A run's record: every `interval`-th entry and the last. When it fills, the interval doubles. */
typedef struct {
    float *entries; /* (capacity, width); capacity is even */
    size_t width, capacity, count;
    uint64_t interval, last;
} tnn_trace;

/* A first layer as a table to look rows up in: see kernels/dense/lookup.h. An entry is the sum of
 * its terms, each a factor times one feature's weights, plus the entry before if it continues that.
 * The biases count as one more feature, and make up one more entry. */
typedef struct { uint32_t feature; float factor; } tnn_term;
typedef struct { uint32_t terms, continues; } tnn_entry;
typedef struct {
    /* A row of inputs has a value for each of the first `plain` entries, then an entry's number for
     * each category, then for each curve an entry's number and the share of the entry after it.
     * Those numbers do not count the plain entries. */
    size_t plain, categories, curves;
    size_t entry_count, term_count;
    const tnn_entry *entries;
    const tnn_term *terms; /* entry after entry */
} tnn_lookup;

typedef struct { const void *data; size_t rows, columns; int layout; } tnn_matrix;
typedef struct {
    tnn_matrix x, y;       /* y has a column per output, or one column of class numbers */
    const float *weights;  /* one per row of x, or NULL */
    const uint32_t *index; /* the rows in use, or NULL for all */
    size_t rows;           /* how many are in use */
    double mean_weight;
    const tnn_lookup *lookup; /* what the rows of x are laid out for, or NULL for plain inputs */
} tnn_dataset;

/* How many values come before the first that is not finite as a float32. */
size_t tnn_count_finite(const void *values, size_t count, bool doubles);
typedef enum { TNN_NO_FAULT, TNN_NOT_A_CLASS, TNN_SUM_NOT_ONE } tnn_fault;
typedef struct {
    double low, high, variance; /* the variance is averaged over the outputs */
    tnn_fault fault;
    size_t row; /* the first with that fault */
} tnn_targets;
/* Also sets data->mean_weight and each output's mean. With `sum_to_one`, each row must. */
tnn_status tnn_describe_targets(tnn_dataset *data, size_t outputs, bool sum_to_one,
                                tnn_targets *targets, double *means);

/* One neuron. Its data sets have no weights or index; to learn from, they must be float32, row
 * after row. */
typedef struct {
    size_t inputs;
    tnn_activation activation;
    float *parameters; /* the weights, then the bias */
} tnn_neuron;
typedef struct {
    uint64_t iterations;
    float rate, eps;
    tnn_method method;
    size_t first, end; /* the parameters that learn */
} tnn_descent;

/* The output for one row, or NaN if the weighted sum is not finite. */
float tnn_neuron_output(const tnn_neuron *neuron, const void *x, int layout, bool activated);

/* One way to run a neuron. */
typedef struct {
    tnn_status (*forward)(const tnn_neuron *neuron, const void *x, size_t rows, int layout,
                          bool activated, float *outputs, tnn_control *control);
    /* TNN_NOT_FINITE if a weighted sum or the result is not. The result is set all the same. */
    tnn_status (*mse)(const tnn_neuron *neuron, const tnn_dataset *data, float *result,
                      tnn_control *control);
    /* Trace entries: loss, parameters, slopes. With no iterations it only takes the slopes. */
    tnn_status (*gradient_descent)(const tnn_neuron *neuron, const tnn_dataset *data,
                                   const tnn_descent *descent, tnn_trace *trace,
                                   tnn_control *control);
    /* Trace entries: share of rows wrong, parameters. */
    tnn_status (*perceptron_rule)(const tnn_neuron *neuron, const tnn_dataset *data,
                                  uint64_t epochs, float rate, tnn_trace *trace,
                                  tnn_control *control);
} tnn_engine;
/* The kernels of the instruction set in use. */
const tnn_engine *tnn_vector_engine(void);
/* csrc/neuron.c, which has no perceptron rule. Its data must be finite float32, row after row. */
const tnn_engine *tnn_plain_engine(void);
/* The vector engine's gradient_descent for TNN_BACKPROP. Parameters are padded as a network's. */
tnn_status tnn_neuron_backprop(const tnn_neuron *neuron, const tnn_dataset *data,
                               const tnn_descent *descent, tnn_trace *trace, tnn_control *control);

typedef struct {
    size_t layers, count;              /* count: of parameters */
    const size_t *sizes;               /* layers + 1, the inputs first */
    const tnn_activation *activations; /* one per layer */
    float *parameters; /* per layer, (inputs + 1, outputs) with the biases as the last row */
} tnn_network;
typedef struct { tnn_loss loss; tnn_method method; float eps; } tnn_objective;

void tnn_initialize(const tnn_network *network, uint64_t seed);
/* The mean output of `members` networks, (rows, outputs), or with `jacobian` the mean of their
 * derivatives by the inputs, (rows, outputs, inputs). */
tnn_status tnn_predict(const tnn_network *networks, size_t members, const void *x, size_t rows,
                       int layout, bool jacobian, float *results, int threads,
                       tnn_control *control);
/* Writes the parameters of the same network with a table for its first layer, so that it has an
 * input for each entry. `tabled` must have room for tnn_tabled_floats(). */
void tnn_tabulate(const tnn_lookup *lookup, const tnn_network *network, float *tabled);
size_t tnn_tabled_floats(const tnn_lookup *lookup, const tnn_network *network);
/* Derivatives of each output by each parameter: (count, outputs, rows). */
tnn_status tnn_parameter_jacobian(const tnn_network *network, const tnn_matrix *x,
                                  double *jacobian);
/* The loss and, unless `gradient` is NULL, its slope for each parameter. Finite differences move
 * the parameters and put them back. */
tnn_status tnn_evaluate(const tnn_network *network, const tnn_dataset *data,
                        const tnn_objective *objective, double *loss, float *gradient,
                        int threads, tnn_control *control);

typedef struct {
    tnn_objective objective;
    tnn_optimizer optimizer;
    double rate, beta1, beta2, weight_decay; /* beta1 is also SGD's momentum */
    double l1; /* each update moves the first layer's weights rate * l1 toward 0 */
    bool cosine, shuffle;
    bool bfloat16;         /* whether large products may round their factors to it */
    bool trace_parameters; /* entries: loss, parameters, slopes; else loss, validation loss */
    size_t batch_size;
    uint64_t steps, warmup_steps, check_every, patience, seed;
    int threads;
} tnn_training;
/* What carries over from one fit to the next. The moments are padded like the parameters. */
typedef struct {
    float *mean, *mean_square;
    double beta1_power, beta2_power;
    uint64_t epochs;
    float *soap;    /* in place of the moments: tnn_soap_floats(), which start as zeros */
    uint64_t steps; /* that SOAP has taken */
} tnn_state;
size_t tnn_soap_floats(const size_t *sizes, size_t layers);
typedef struct { uint64_t steps, best_step; double first_loss, best_loss; } tnn_outcome;

/* `validation` is NULL, or has the lookup that `data` has. Whatever the status, the parameters are
 * those of a whole step. */
tnn_status tnn_train(const tnn_network *network, const tnn_dataset *data,
                     const tnn_dataset *validation, const tnn_training *training,
                     tnn_state *state, tnn_outcome *outcome, tnn_trace *trace,
                     tnn_control *control);
/* cdef end */

#endif
