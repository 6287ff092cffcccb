/* The table of functions that is compiled once for each instruction set. */
#ifndef TNN_KERNELS_H
#define TNN_KERNELS_H

#include "integers.h"
#include "kernels/encoding.h"
#include "kernels/dense/workspace.h"

/* A loss to take, and with it perhaps a gradient. */
typedef struct {
    const float *parameters;
    const tnn_dataset *data;
    tnn_loss loss;
    float scale; /* turns the sum of the rows' slopes into their mean */
    const tnn_control *control;
} Evaluation;

/* Outputs or input derivatives to take, by one member of an ensemble. */
typedef struct {
    const tnn_network *networks;
    tnn_matrix x;
    bool jacobian;
    size_t member, members;
    float *results;
    const tnn_control *control;
    const tnn_encoding *encoding; /* that makes the inputs from x, or NULL */
    const tnn_lookup *lookup;     /* that the inputs are laid out for, or NULL */
} Prediction;

/* One step of the optimizer. It writes to a second copy of the parameters, so that the first
 * survives a step that overflows. */
typedef struct {
    tnn_optimizer optimizer;
    const float *from, *gradients; /* `chunks` gradients to add up, gradient_size apart */
    float *to, *mean, *mean_square;
    size_t chunks, gradient_size;
    float rate, epsilon;              /* both with Adam's bias correction folded in */
    float keep;                       /* what weight decay leaves of a parameter */
    float beta1, beta2, gain1, gain2; /* gain = 1 - beta, rounded from double */
    float shrink;                     /* the L1 penalty's step toward 0 */
    size_t shrink_count;              /* of the first layer's weights, or 0 without a penalty */
} Update;

enum { CERTAIN = 1 << 14 }; /* in integers, a probability of 1 or the whole way between two knots */
enum { INTEGER_ROWS = 64 }; /* in a block */
typedef struct { int16_t *values; size_t count, stride; } IntegerRows;

/* SOAP rotates a layer's matrix by this many eigenvectors on each side. More gained nothing. */
enum { SOAP_RANK = 8 };
typedef struct { size_t rows, columns; } SoapShape;

/* One column is taken as one row: the same floats, which then fill the lanes. */
static inline SoapShape soap_shape(const size_t *sizes) {
    return sizes[1] > 1 ? (SoapShape){sizes[0] + 1, sizes[1]} : (SoapShape){1, sizes[0] + 1};
}

typedef struct {
    const char *name;
    size_t lanes;
    float (*neuron_output)(const tnn_neuron *, const void *, bool, bool);
    tnn_engine neuron;
    /* The rows' summed loss, or NaN if an input is not finite. `next` are the rows likely to
     * follow. `gradient`, unless NULL, has room for work->gradient_size. */
    double (*evaluate_rows)(Workspace *, const Evaluation *, const Rows *rows, const Rows *next,
                            float *gradient);
    /* For job.member and those after it up to `end`, which must have one shape. */
    tnn_status (*predict_rows)(Workspace *, Prediction, size_t end, Rows);
    tnn_status (*parameter_jacobian)(Workspace *, const float *, const tnn_matrix *, double *);
    /* Updates parameters [start, end), in whole vectors. False if any is not finite. */
    bool (*update_parameters)(const Update *, size_t start, size_t end);
    bool (*soap_direction)(const tnn_network *, const tnn_state *, Update, float *gradient,
                           float *scratch);
    bool (*encode_rows)(const tnn_encoding *, tnn_matrix cells, float *features, bool by_column);
    tnn_status (*predict_doubles)(const tnn_encoding *, const tnn_network *, size_t, const double *,
                                  size_t, bool, double *);
    void (*tabulate)(const tnn_lookup *, const tnn_network *, const float *parameters,
                     float *tabled);
    void (*fold_gradient)(const tnn_lookup *, const tnn_network *, const float *tabled,
                          float *gradient);
    void (*integer_neurons)(const tnn_integer_layer *, const int16_t *in, int32_t least,
                            IntegerRows out);
    bool (*integer_readings)(const tnn_integer_table *, const tnn_matrix *cells, Rows,
                             bool in_double, double *readings);
    void (*interpolate_integers)(const tnn_integer_table *, const double *readings,
                                 const tnn_integer_position *found, IntegerRows out);
} Kernels;

extern const Kernels kernels_avx512, kernels_avx2, kernels_baseline, kernels_scalar;

/* The table in use. A call asks once and keeps the answer. */
const Kernels *current_kernels(void);
/* NULL unless this CPU has bfloat16, and the table in use can take it. */
PairedProduct *bfloat16_product(void);

#endif
