/* A batch's loss and gradient, shared out among threads.
 *
 * A batch is cut into chunks by its size alone. Each chunk has a gradient of its own, and they
 * are added in order, so the bits do not depend on how many threads did the work. */
#ifndef TNN_GRADIENT_H
#define TNN_GRADIENT_H

#include "platform/kernels.h"
#include "platform/threads.h"

enum { MAX_CHUNKS = 16 };

typedef struct {
    const Kernels *kernels;
    const tnn_network *network;
    tnn_objective objective;
    Pool *pool;
    size_t threads;
    Pass *forward_passes[MAX_CHUNKS], *backward_passes[MAX_CHUNKS]; /* one for each thread */
    float *gradients; /* one for each chunk, gradient_size apart */
    size_t gradient_size, gradient_chunks;
    /* The batch in hand. */
    Evaluation job;
    Rows rows;
    size_t known_rows; /* how far the order of the rows is settled, in batches to come too */
    size_t chunks;
    bool backward;
    double losses[MAX_CHUNKS];
} Team;

/* Prepares for gradients over `batch_rows` rows and losses over `loss_rows` (either may be 0),
 * `batches` times. Call team_destroy even when it fails. */
bool team_create(Team *team, const tnn_network *network, const tnn_objective *objective,
                 size_t batch_rows, size_t loss_rows, uint64_t batches, size_t threads,
                 const tnn_control *control);
void team_destroy(Team *team);

double team_loss(Team *team, const float *parameters, const tnn_dataset *data,
                 const Rows *rows);
/* Leaves the gradient as the sum of team->gradient_chunks parts. Finite differences move the
 * parameters and put them back. */
tnn_status team_gradient(Team *team, float *parameters, const tnn_dataset *data,
                         const Rows *rows, double *loss);
/* Adds the parts up into the first. */
const float *team_whole_gradient(Team *team);

/* The parameters with their padding, or NULL. Free them with release(). */
float *copy_parameters(const tnn_network *network);

#endif
