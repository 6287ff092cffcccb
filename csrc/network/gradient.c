#include "network/gradient.h"

#include "platform/subnormals.h"

enum {
    CHUNK_ROWS = 64,            /* fewer would not repay a gradient of their own */
    CHUNK_WORK = 250000,        /* multiply-adds that repay handing a chunk to another core */
    GRADIENT_FLOATS = 1 << 25,  /* bounds the memory of all chunks together */
};

/* A power of two, so that the usual numbers of cores get equal shares. */
static size_t count_chunks(const tnn_network *network, size_t rows) {
    size_t chunks = 1;
    while (chunks < MAX_CHUNKS && (rows /= 2) >= CHUNK_ROWS &&
           (uint64_t)rows * network->count >= CHUNK_WORK &&
           2 * chunks * network->count <= GRADIENT_FLOATS)
        chunks *= 2;
    return chunks;
}

bool team_create(Team *team, const tnn_network *network, const tnn_objective *objective,
                 size_t batch_rows, size_t loss_rows, uint64_t batches, size_t threads,
                 const tnn_control *control) {
    *team = (Team){.kernels = current_kernels(), .network = network, .objective = *objective,
                   .job = {.loss = objective->loss, .control = control},
                   .gradient_size = round_up(network->count, TNN_MAX_LANES)};
    size_t rows = batch_rows ? batch_rows : loss_rows, lanes = team->kernels->lanes;
    size_t chunks = count_chunks(network, rows), gradients = batch_rows ? 1 : 0;
    bool backward = batch_rows && objective->method == TNN_BACKPROP;
    if (!backward) loss_rows = larger(loss_rows, batch_rows);
    size_t chunk_rows = chunks == 1 ? rows : round_up(divide_up(rows, chunks), lanes);
    double work = (double)rows * (double)network->count * (double)batches;
    team->threads = work < 2 * THREAD_WORK ? 1 : smaller(threads, chunks);
    for (size_t i = 0; i < team->threads; i++) {
        if (loss_rows && !(team->forward_passes[i] = pass_create(network, loss_rows, false, lanes)))
            return false;
        if (!backward) continue;
        team->backward_passes[i] = pass_create(network, chunk_rows, true, lanes);
        if (!team->backward_passes[i]) return false;
        team->gradient_size = team->backward_passes[i]->gradient_size;
        gradients = chunks;
    }
    team->gradients = allocate((uint64_t)gradients * team->gradient_size, sizeof(float));
    if (!team->gradients) return false;
    /* Backpropagation writes all of each gradient before it reads any. */
    if (!backward) memset(team->gradients, 0, gradients * team->gradient_size * sizeof(float));
    team->job.shared = team->threads > 1;
    team->pool = pool_create(team->threads);
    return true;
}

void team_destroy(Team *team) {
    pool_destroy(team->pool);
    for (size_t i = 0; i < team->threads; i++) {
        release(team->forward_passes[i]);
        release(team->backward_passes[i]);
    }
    release(team->gradients);
}

/* What the worker that has `chunk` will probably get next, in this batch or the following. */
INLINE Rows likely_next(const Team *team, size_t chunk) {
    size_t share = team->threads == 1 ? team->chunks : divide_up(team->chunks, team->threads);
    bool last = share == 1 || (chunk + 1) % share == 0 || chunk + 1 == team->chunks;
    size_t next_chunk = !last ? chunk + 1 : share == 1 ? chunk : chunk - chunk % share;
    Rows next = rows_share(team->rows, team->chunks, next_chunk, team->kernels->lanes);
    if (!last) return next;
    next.first += team->rows.count;
    if (!team->backward || next.first + next.count > team->known_rows) next.count = 0;
    return next;
}

static void evaluate_chunk(void *context, size_t chunk, size_t worker) {
    Team *team = context;
    Pass *pass = (team->backward ? team->backward_passes : team->forward_passes)[worker];
    float *gradient = team->backward ? team->gradients + chunk * team->gradient_size : NULL;
    Rows rows = rows_share(team->rows, team->chunks, chunk, team->kernels->lanes);
    Rows next = likely_next(team, chunk);
    team->losses[chunk] = team->kernels->evaluate_rows(pass, &team->job, &rows, &next, gradient);
}

INLINE double evaluate(Team *team, const float *parameters, const tnn_dataset *data, Rows rows,
                       bool backward) {
    const tnn_network *network = team->network;
    /* Softmax cross-entropy has one term a row; the other losses have one for each output. */
    bool per_row = team->job.loss == TNN_CROSS_ENTROPY &&
                   network->activations[network->layers - 1] == TNN_SOFTMAX;
    double terms = (double)rows.count * (per_row ? 1 : (double)network->sizes[network->layers]);
    double scale = 1 / (terms * data->mean_weight), total = 0;
    team->job.parameters = parameters;
    team->job.data = data;
    team->job.scale = (float)scale;
    team->rows = rows;
    team->backward = backward;
    team->chunks = count_chunks(network, rows.count);
    pool_run(team->pool, team->chunks, evaluate_chunk, team);
    for (size_t chunk = 0; chunk < team->chunks; chunk++) total += team->losses[chunk];
    return total * scale;
}

double team_loss(Team *team, const float *parameters, const tnn_dataset *data,
                 const Rows *rows) {
    return evaluate(team, parameters, data, *rows, false);
}

static tnn_status finite_differences(Team *team, float *parameters, const tnn_dataset *data,
                                     const Rows *rows, double loss) {
    float eps = team->objective.eps;
    for (size_t p = 0; p < team->network->count && !interrupted(team->job.control); p++) {
        float value = parameters[p], high = value + eps, low = value;
        if (high == value) return TNN_EPS_TOO_SMALL;
        parameters[p] = high;
        double above = team_loss(team, parameters, data, rows), below = loss;
        if (team->objective.method == TNN_CENTRAL) {
            parameters[p] = low = value - eps;
            below = team_loss(team, parameters, data, rows);
        }
        parameters[p] = value;
        team->gradients[p] = (float)((above - below) / ((double)high - low));
    }
    return TNN_OK;
}

tnn_status team_gradient(Team *team, float *parameters, const tnn_dataset *data,
                         const Rows *rows, double *loss) {
    bool backward = team->objective.method == TNN_BACKPROP;
    tnn_status status = TNN_OK;
    *loss = evaluate(team, parameters, data, *rows, backward);
    team->gradient_chunks = backward ? team->chunks : 1;
    if (!isfinite(*loss)) status = TNN_NOT_FINITE;
    else if (!backward) status = finite_differences(team, parameters, data, rows, *loss);
    return interrupted(team->job.control) ? TNN_INTERRUPTED : status;
}

const float *team_whole_gradient(Team *team) {
    for (size_t chunk = 1; chunk < team->gradient_chunks; chunk++)
        for (size_t p = 0; p < team->network->count; p++)
            team->gradients[p] += team->gradients[chunk * team->gradient_size + p];
    team->gradient_chunks = 1;
    return team->gradients;
}

float *copy_parameters(const tnn_network *network) {
    float *copy = allocate(network->count + TNN_MAX_LANES, sizeof(float));
    if (copy) memcpy(copy, network->parameters, (network->count + TNN_MAX_LANES) * sizeof(float));
    return copy;
}

static tnn_status copy_gradient(Team *team, const tnn_dataset *data, Rows rows, double *loss,
                                float *gradient) {
    size_t count = team->network->count;
    float *parameters = copy_parameters(team->network); /* ours to nudge */
    if (!parameters) return TNN_NO_MEMORY;
    tnn_status status = team_gradient(team, parameters, data, &rows, loss);
    if (status == TNN_OK) memcpy(gradient, team_whole_gradient(team), count * sizeof(float));
    release(parameters);
    return status;
}

tnn_status tnn_evaluate(const tnn_network *network, const tnn_dataset *data,
                        const tnn_objective *objective, double *loss, float *gradient,
                        int threads, tnn_control *control) {
    Team team;
    Rows rows = {data->index, 0, data->rows};
    tnn_status status = TNN_NO_MEMORY;
    uint64_t mode = flush_subnormals();
    if (team_create(&team, network, objective, gradient ? rows.count : 0, gradient ? 0 : rows.count,
                    1, (size_t)threads, control)) {
        if (gradient) {
            status = copy_gradient(&team, data, rows, loss, gradient);
        } else {
            *loss = team_loss(&team, network->parameters, data, &rows);
            status = interrupted(control) ? TNN_INTERRUPTED : TNN_OK;
        }
    }
    team_destroy(&team);
    set_float_mode(mode);
    return status;
}

static bool are_finite(const float *values, size_t count) {
    return tnn_count_finite(values, count, false) == count;
}

double tnn_check_and_evaluate(const tnn_network *network, const void *x, int x_layout,
                              const void *y, int y_layout, size_t rows, size_t y_columns,
                              tnn_loss loss, float low, float high, float *gradient) {
    size_t inputs = network->sizes[0], outputs = network->sizes[network->layers];
    bool softmax = network->activations[network->layers - 1] == TNN_SOFTMAX;
    tnn_dataset data = {.x = {x, rows, inputs, x_layout}, .y = {y, rows, y_columns, y_layout},
                        .rows = rows};
    tnn_objective objective = {loss, TNN_BACKPROP, 0};
    tnn_targets targets;
    double value;
    bool sound = are_finite(network->parameters, network->count) &&
                 tnn_describe_targets(&data, outputs, loss, softmax, &targets, NULL) == TNN_OK &&
                 targets.fault == TNN_SOUND && targets.low >= low && targets.high <= high &&
                 tnn_evaluate(network, &data, &objective, &value, gradient, 1, NULL) == TNN_OK &&
                 (!gradient || are_finite(gradient, network->count));
    return sound && isfinite(value) ? value : NAN; /* a bad x makes the value NaN */
}
