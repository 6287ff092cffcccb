#include "network/gradient.h"

#include "platform/subnormals.h"

enum {
    CHUNK_ROWS = 64,            /* fewer would not justify a gradient of their own */
    CHUNK_WORK = 250000,        /* multiply-adds that justify handing a chunk to another core */
    GRADIENT_FLOATS = 1 << 25,  /* bounds the memory of all chunks together */
};

/* A power of two, so that the usual numbers of cores get equal shares. Short chunks slow one core
 * down, so only the first split, which gains most, may make them. */
static size_t count_chunks(const tnn_network *network, size_t rows) {
    size_t chunks = 1;
    while (chunks < MAX_CHUNKS && (rows /= 2) >= (chunks > 1 ? 2 : 1) * CHUNK_ROWS &&
           (uint64_t)rows * network->count >= CHUNK_WORK &&
           2 * chunks * network->count <= GRADIENT_FLOATS)
        chunks *= 2;
    return chunks;
}

bool evaluator_create(Evaluator *self, const tnn_network *network, const tnn_objective *objective,
                      size_t batch_rows, size_t loss_rows, uint64_t batches, size_t threads,
                      const tnn_control *control) {
    *self = (Evaluator){.kernels = current_kernels(), .network = network, .objective = *objective,
                        .job = {.loss = objective->loss, .control = control},
                        .gradient_size = round_up(network->count, TNN_MAX_LANES) + TNN_MAX_LANES};
    size_t rows = batch_rows ? batch_rows : loss_rows, lanes = self->kernels->lanes;
    size_t chunks = count_chunks(network, rows), gradients = batch_rows ? 1 : 0;
    bool backward = batch_rows && objective->method == TNN_BACKPROP;
    if (!backward) loss_rows = larger(loss_rows, batch_rows);
    size_t chunk_rows = chunks == 1 ? rows : round_up(divide_up(rows, chunks), lanes);
    double work = (double)rows * (double)network->count * (double)batches;
    self->workers = work < 2 * THREAD_WORK ? 1 : smaller(threads, chunks);
    for (size_t i = 0; i < self->workers; i++) {
        if (loss_rows &&
            !(self->forward_work[i] = workspace_create(network, loss_rows, false, lanes)))
            return false;
        if (!backward) continue;
        self->backward_work[i] = workspace_create(network, chunk_rows, true, lanes);
        if (!self->backward_work[i]) return false;
        self->gradient_size = self->backward_work[i]->gradient_size;
        gradients = chunks;
    }
    self->gradients = allocate((uint64_t)gradients * self->gradient_size, sizeof(float));
    if (!self->gradients) return false;
    /* Backpropagation writes all of each gradient before it reads any. */
    if (!backward) memset(self->gradients, 0, gradients * self->gradient_size * sizeof(float));
    self->threads = threads_start(self->workers);
    return true;
}

void evaluator_destroy(Evaluator *self) {
    threads_stop(self->threads);
    for (size_t i = 0; i < self->workers; i++) {
        release(self->forward_work[i]);
        release(self->backward_work[i]);
    }
    release(self->gradients);
}

/* What the worker that has `chunk` will probably get next, in this batch or the following. */
INLINE Rows likely_next(const Evaluator *self, size_t chunk) {
    size_t share = self->workers == 1 ? self->chunks : divide_up(self->chunks, self->workers);
    bool last = share == 1 || (chunk + 1) % share == 0 || chunk + 1 == self->chunks;
    size_t next_chunk = !last ? chunk + 1 : share == 1 ? chunk : chunk - chunk % share;
    Rows next = rows_share(self->rows, self->chunks, next_chunk, self->kernels->lanes);
    if (!last) return next;
    next.first += self->rows.count;
    if (!self->backward || next.first + next.count > self->known_rows) next.count = 0;
    return next;
}

static void evaluate_chunk(void *context, size_t chunk, size_t worker) {
    Evaluator *self = context;
    Workspace *work = (self->backward ? self->backward_work : self->forward_work)[worker];
    float *gradient = self->backward ? self->gradients + chunk * self->gradient_size : NULL;
    Rows rows = rows_share(self->rows, self->chunks, chunk, self->kernels->lanes);
    Rows next = likely_next(self, chunk);
    self->losses[chunk] = self->kernels->evaluate_rows(work, &self->job, &rows, &next, gradient);
}

INLINE double evaluate(Evaluator *self, const float *parameters, const tnn_dataset *data, Rows rows,
                       bool backward) {
    const tnn_network *network = self->network;
    /* Softmax cross-entropy has one term a row; the other losses have one for each output. */
    bool per_row = self->job.loss == TNN_CROSS_ENTROPY &&
                   network->activations[network->layers - 1] == TNN_SOFTMAX;
    double terms = (double)rows.count * (per_row ? 1 : (double)network->sizes[network->layers]);
    double scale = self->job.loss == TNN_DOT ? 1 : 1 / (terms * data->mean_weight), total = 0;
    self->job.parameters = parameters;
    self->job.data = data;
    self->job.scale = (float)scale;
    self->rows = rows;
    self->backward = backward;
    self->chunks = count_chunks(network, rows.count);
    threads_run(self->threads, self->chunks, evaluate_chunk, self);
    for (size_t chunk = 0; chunk < self->chunks; chunk++) total += self->losses[chunk];
    return total * scale;
}

double evaluator_loss(Evaluator *self, const float *parameters, const tnn_dataset *data,
                      const Rows *rows) {
    return evaluate(self, parameters, data, *rows, false);
}

static tnn_status finite_differences(Evaluator *self, float *parameters, const tnn_dataset *data,
                                     const Rows *rows, double loss) {
    float eps = self->objective.eps;
    for (size_t p = 0; p < self->network->count && !interrupted(self->job.control); p++) {
        float value = parameters[p], high = value + eps, low = value;
        if (high == value) return TNN_EPS_TOO_SMALL;
        parameters[p] = high;
        double above = evaluator_loss(self, parameters, data, rows), below = loss;
        if (self->objective.method == TNN_CENTRAL) {
            parameters[p] = low = value - eps;
            below = evaluator_loss(self, parameters, data, rows);
        }
        parameters[p] = value;
        self->gradients[p] = (float)((above - below) / ((double)high - low));
    }
    return TNN_OK;
}

tnn_status evaluator_gradient(Evaluator *self, float *parameters, const tnn_dataset *data,
                              const Rows *rows, double *loss) {
    bool backward = self->objective.method == TNN_BACKPROP;
    tnn_status status = TNN_OK;
    *loss = evaluate(self, parameters, data, *rows, backward);
    self->gradient_chunks = backward ? self->chunks : 1;
    if (!isfinite(*loss)) status = TNN_NOT_FINITE;
    else if (!backward) status = finite_differences(self, parameters, data, rows, *loss);
    return interrupted(self->job.control) ? TNN_INTERRUPTED : status;
}

float *evaluator_whole_gradient(Evaluator *self) {
    for (size_t chunk = 1; chunk < self->gradient_chunks; chunk++)
        for (size_t p = 0; p < self->network->count; p++)
            self->gradients[p] += self->gradients[chunk * self->gradient_size + p];
    self->gradient_chunks = 1;
    return self->gradients;
}

tnn_status tnn_evaluate(const tnn_network *network, const tnn_dataset *data,
                        const tnn_objective *objective, double *loss, float *gradient,
                        int threads, tnn_control *control) {
    Evaluator self;
    Rows rows = {data->index, 0, data->rows};
    tnn_status status = TNN_NO_MEMORY;
    uint64_t mode = flush_subnormals();
    if (evaluator_create(&self, network, objective, gradient ? rows.count : 0,
                         gradient ? 0 : rows.count, 1, (size_t)threads, control)) {
        if (gradient) {
            status = evaluator_gradient(&self, network->parameters, data, &rows, loss);
            if (status == TNN_OK)
                memcpy(gradient, evaluator_whole_gradient(&self), network->count * sizeof(float));
        } else {
            *loss = evaluator_loss(&self, network->parameters, data, &rows);
            status = interrupted(control) ? TNN_INTERRUPTED : TNN_OK;
        }
    }
    evaluator_destroy(&self);
    set_float_mode(mode);
    return status;
}
