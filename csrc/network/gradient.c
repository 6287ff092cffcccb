#include "network/gradient.h"

#include "platform/subnormals.h"

enum {
    CHUNK_ROWS = 64,            /* fewer would not justify a gradient of their own */
    TABLE_CHUNK_ROWS = 256,     /* the same for a table, of which a row touches only a part */
    CHUNK_WORK = 250000,        /* multiply-adds that justify handing a chunk to another core */
    GRADIENT_FLOATS = 1 << 25,  /* bounds the memory of all chunks together */
};

/* A power of two, so that the usual numbers of cores get equal shares. Short chunks slow one core
 * down, so only the first split, which gains most, may make them. */
static size_t count_chunks(const Evaluator *self, size_t rows) {
    const tnn_network *network = &self->tabled;
    size_t chunks = 1, least = self->lookup ? TABLE_CHUNK_ROWS : CHUNK_ROWS;
    while (chunks < MAX_CHUNKS && (rows /= 2) >= (chunks > 1 ? 2 : 1) * least &&
           (uint64_t)rows * row_work(network, self->lookup) >= CHUNK_WORK &&
           2 * chunks * network->count <= GRADIENT_FLOATS)
        chunks *= 2;
    return chunks;
}

/* Makes room for the network with a table for its first layer, and for its own gradient. */
static bool prepare_table(Evaluator *self) {
    const tnn_network *network = self->network;
    size_t *sizes = allocate(network->layers + 1, sizeof *sizes);
    self->tabled.sizes = sizes;
    self->tabled.parameters = allocate(tnn_tabled_floats(self->lookup, network), sizeof(float));
    self->gradients = allocate(self->gradient_size, sizeof(float));
    if (!sizes || !self->tabled.parameters || !self->gradients) return false;
    memset(self->gradients, 0, self->gradient_size * sizeof(float));
    memcpy(sizes, network->sizes, (network->layers + 1) * sizeof *sizes);
    sizes[0] = self->lookup->entry_count;
    self->tabled.count = network->count - network->sizes[0] * sizes[1] + sizes[0] * sizes[1];
    return true;
}

bool evaluator_create(Evaluator *self, const tnn_network *network, const tnn_lookup *lookup,
                      const tnn_objective *objective, size_t batch_rows, size_t loss_rows,
                      uint64_t batches, size_t threads, const tnn_control *control) {
    *self = (Evaluator){.kernels = current_kernels(), .network = network, .lookup = lookup,
                        .tabled = *network, .objective = *objective,
                        .job = {.loss = objective->loss, .control = control},
                        .gradient_size = round_up(network->count, TNN_MAX_LANES) + TNN_MAX_LANES};
    if (lookup && !prepare_table(self)) return false;
    const tnn_network *tabled = &self->tabled;
    size_t rows = batch_rows ? batch_rows : loss_rows, lanes = self->kernels->lanes;
    size_t chunks = count_chunks(self, rows), gradients = batch_rows ? 1 : 0;
    bool backward = batch_rows && objective->method == TNN_BACKPROP;
    if (!backward) loss_rows = larger(loss_rows, batch_rows);
    size_t chunk_rows = chunks == 1 ? rows : round_up(divide_up(rows, chunks), lanes);
    double work = (double)rows * (double)row_work(network, lookup) * (double)batches;
    self->workers = work < 2 * THREAD_WORK ? 1 : smaller(threads, chunks);
    for (size_t i = 0; i < self->workers; i++) {
        if (loss_rows &&
            !(self->forward_work[i] = workspace_create(tabled, lookup, loss_rows, false, lanes)))
            return false;
        if (!backward) continue;
        self->backward_work[i] = workspace_create(tabled, lookup, chunk_rows, true, lanes);
        if (!self->backward_work[i]) return false;
        self->gradient_size = self->backward_work[i]->gradient_size;
        gradients = chunks;
    }
    self->parts = allocate((uint64_t)gradients * self->gradient_size, sizeof(float));
    if (!self->parts) return false;
    if (!lookup) self->gradients = self->parts;
    /* Backpropagation writes all of each gradient before it reads any. */
    if (!backward) memset(self->parts, 0, gradients * self->gradient_size * sizeof(float));
    self->threads = threads_start(self->workers);
    return true;
}

bool evaluator_allow_bfloat16(Evaluator *self) {
    self->paired = allocate(self->workers * PAIRED_FLOATS, sizeof(float));
    for (size_t i = 0; self->paired && i < self->workers && self->backward_work[i]; i++) {
        self->backward_work[i]->bfloat16 = bfloat16_product();
        self->backward_work[i]->paired = self->paired + i * PAIRED_FLOATS;
    }
    return self->paired != NULL;
}

void evaluator_destroy(Evaluator *self) {
    threads_stop(self->threads);
    for (size_t i = 0; i < self->workers; i++) {
        release(self->forward_work[i]);
        release(self->backward_work[i]);
    }
    release(self->parts);
    release(self->paired);
    if (!self->lookup) return;
    release((void *)self->tabled.sizes);
    release(self->tabled.parameters);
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
    float *gradient = self->backward ? self->parts + chunk * self->gradient_size : NULL;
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
    if (self->lookup)
        self->kernels->tabulate(self->lookup, network, parameters, self->tabled.parameters);
    self->job.parameters = self->lookup ? self->tabled.parameters : parameters;
    self->job.data = data;
    self->job.scale = (float)scale;
    self->rows = rows;
    self->backward = backward;
    self->chunks = count_chunks(self, rows.count);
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

/* Leaves the sum of the chunks' gradients in the first. */
static void add_parts(Evaluator *self) {
    float *restrict sum = self->parts;
    size_t count = self->tabled.count;
    for (size_t chunk = 1; chunk < self->gradient_chunks; chunk++) {
        const float *restrict part = self->parts + chunk * self->gradient_size;
        for (size_t p = 0; p < count; p++) sum[p] += part[p];
    }
    self->gradient_chunks = 1;
}

tnn_status evaluator_gradient(Evaluator *self, float *parameters, const tnn_dataset *data,
                              const Rows *rows, double *loss) {
    bool backward = self->objective.method == TNN_BACKPROP;
    tnn_status status = TNN_OK;
    *loss = evaluate(self, parameters, data, *rows, backward);
    self->gradient_chunks = backward ? self->chunks : 1;
    if (backward && self->lookup && !interrupted(self->job.control)) {
        add_parts(self);
        self->kernels->fold_gradient(self->lookup, self->network, self->parts, self->gradients);
    }
    if (!isfinite(*loss)) status = TNN_NOT_FINITE;
    else if (!backward) status = finite_differences(self, parameters, data, rows, *loss);
    return interrupted(self->job.control) ? TNN_INTERRUPTED : status;
}

float *evaluator_whole_gradient(Evaluator *self) {
    add_parts(self);
    return self->gradients;
}

tnn_status tnn_evaluate(const tnn_network *network, const tnn_dataset *data,
                        const tnn_objective *objective, double *loss, float *gradient,
                        int threads, tnn_control *control) {
    Evaluator self;
    Rows rows = {data->index, 0, data->rows};
    tnn_status status = TNN_NO_MEMORY;
    uint64_t mode = flush_subnormals();
    if (evaluator_create(&self, network, data->lookup, objective, gradient ? rows.count : 0,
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
