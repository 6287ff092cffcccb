/* A batch's loss and gradient, shared out among threads.
 *
 * A batch is cut into chunks by its size alone. Each chunk has a gradient of its own, and they
 * are added in order, so the bits do not depend on how many threads did the work. */
#ifndef TNN_GRADIENT_H
#define TNN_GRADIENT_H

#include "kernels/kernels.h"
#include "platform/threads.h"

enum { MAX_CHUNKS = 16 };

typedef struct {
    const Kernels *kernels;
    const tnn_network *network;
    /* With a lookup, the rows go through `tabled`, which is made anew for each batch. */
    const tnn_lookup *lookup;
    tnn_network tabled;
    tnn_objective objective;
    Threads *threads;
    size_t workers;
    Workspace *forward_work[MAX_CHUNKS], *backward_work[MAX_CHUNKS]; /* for each worker */
    float *parts;     /* a gradient for each chunk, gradient_size apart, with a spare vector */
    float *gradients; /* the same or, with a lookup, their sum as the network's own gradient */
    float *paired;    /* scratch for bfloat16: PAIRED_FLOATS for each worker */
    size_t gradient_size, gradient_chunks;
    /* The current batch. */
    Evaluation job;
    Rows rows;
    size_t known_rows; /* how many rows are shuffled so far, the next batch's included */
    size_t chunks;
    bool backward;
    double losses[MAX_CHUNKS];
} Evaluator;

/* Prepares for gradients over `batch_rows` rows and losses over `loss_rows` (either may be 0),
 * `batches` times. Call evaluator_destroy even when it fails. */
bool evaluator_create(Evaluator *self, const tnn_network *network, const tnn_lookup *lookup,
                      const tnn_objective *objective, size_t batch_rows, size_t loss_rows,
                      uint64_t batches, size_t threads, const tnn_control *control);
/* Lets backpropagation use bfloat16, if the CPU has it. False if there is no memory. */
bool evaluator_allow_bfloat16(Evaluator *self);
void evaluator_destroy(Evaluator *self);

double evaluator_loss(Evaluator *self, const float *parameters, const tnn_dataset *data,
                      const Rows *rows);
/* Leaves the gradient as the sum of self->gradient_chunks parts. Finite differences move the
 * parameters and put them back. */
tnn_status evaluator_gradient(Evaluator *self, float *parameters, const tnn_dataset *data,
                              const Rows *rows, double *loss);
/* Adds the parts up into the first. */
float *evaluator_whole_gradient(Evaluator *self);

#endif
