/* A network's starting weights, its predictions and their derivatives. */
#include "kernels/kernels.h"
#include "platform/threads.h"
#include "platform/random.h"
#include "platform/subnormals.h"

enum {
    FEW_ROWS = 2,          /* up to here, one row at a time beats half-empty vectors */
    TASKS_PER_THREAD = 8,
};

/* Small weights reach a low loss soonest, but they shrink the signal at each ReLU or SiLU. So from
 * the third layer on those take He's range, which does not. */
static double starting_limit(const tnn_network *network, size_t k) {
    double inputs = (double)network->sizes[k], outputs = (double)network->sizes[k + 1];
    tnn_activation activation = network->activations[k];
    if (k >= 2 && (activation == TNN_RELU || activation == TNN_SILU)) return sqrt(6 / inputs);
    bool linear_output = activation == TNN_IDENTITY && k + 1 == network->layers;
    if (activation == TNN_RELU || linear_output) return sqrt(1 / inputs);
    return sqrt(6 / (inputs + outputs)); /* Glorot's */
}

void tnn_initialize(const tnn_network *network, uint64_t seed) {
    float *parameter = network->parameters;
    for (size_t k = 0; k < network->layers; k++) {
        size_t inputs = network->sizes[k], outputs = network->sizes[k + 1];
        tnn_activation activation = network->activations[k];
        double limit = starting_limit(network, k);
        for (size_t i = 0; i < inputs * outputs; i++)
            *parameter++ = (float)((2 * random_fraction(&seed) - 1) * limit);
        /* With a bias of 0, a ReLU would have no slope for a row of zeros. */
        for (size_t i = 0; i < outputs; i++) *parameter++ = activation == TNN_RELU ? 0.01f : 0;
    }
}

typedef struct {
    const Kernels *kernels;
    Prediction job;
    size_t tasks;
    int status;
} PredictionTasks;

static bool same_shape(const tnn_network *a, const tnn_network *b) {
    return a->layers == b->layers &&
           !memcmp(a->sizes, b->sizes, (a->layers + 1) * sizeof *a->sizes) &&
           !memcmp(a->activations, b->activations, a->layers * sizeof *a->activations);
}

static void predict_task(void *context, size_t task, size_t worker) {
    (void)worker;
    PredictionTasks *shared = context;
    const Kernels *kernels = shared->kernels;
    Prediction job = shared->job;
    Rows rows = rows_share((Rows){NULL, 0, job.x.rows}, shared->tasks, task, 1);
    tnn_status status = TNN_OK;
    for (size_t end = 0; end < job.members && status == TNN_OK; job.member = end) {
        const tnn_network *network = job.networks + end;
        while (++end < job.members && same_shape(network, job.networks + end)) continue;
        size_t at_once = rows.count <= FEW_ROWS ? 1 : rows.count;
        Workspace *work =
            workspace_create(network, job.lookup, at_once, job.jacobian, kernels->lanes);
        status = work ? kernels->predict_rows(work, job, end, rows) : TNN_NO_MEMORY;
        release(work);
    }
    if (status != TNN_OK) SHARED_STORE(int, shared->status, (int)status);
}

static tnn_status predict(Prediction job, int threads) {
    const tnn_network *networks = job.networks;
    size_t rows = job.x.rows;
    PredictionTasks shared = {current_kernels(), job, 1, TNN_OK};
    if (threads > 1) {
        double work = (double)rows * (double)row_work(networks, job.lookup) * (double)job.members;
        if (job.jacobian) work *= (double)(1 + networks->sizes[networks->layers]);
        threads = (int)fmin((double)smaller(threads, rows / 64), work / THREAD_WORK);
        if (threads > 1) shared.tasks = smaller(threads * TASKS_PER_THREAD, rows / 64);
    }
    uint64_t mode = flush_subnormals();
    Threads *started = threads_start(threads);
    threads_run(started, shared.tasks, predict_task, &shared);
    threads_stop(started);
    set_float_mode(mode);
    return (tnn_status)shared.status;
}

tnn_status tnn_predict(const tnn_network *networks, size_t members, const void *x, size_t rows,
                       int layout, bool jacobian, float *results, int threads,
                       tnn_control *control) {
    tnn_matrix inputs = {x, rows, networks->sizes[0], layout};
    Prediction job = {networks, inputs, jacobian, 0, members, results, control, NULL, NULL};
    return predict(job, threads);
}

tnn_status tnn_predict_cells(const tnn_encoding *encoding, const tnn_lookup *lookup,
                             const tnn_network *networks, size_t members, const void *cells,
                             size_t rows, int layout, float *results, int threads,
                             tnn_control *control) {
    size_t columns = encoding ? encoding->cells : input_count(networks, lookup);
    tnn_matrix x = {cells, rows, columns, layout};
    Prediction job = {networks, x, false, 0, members, results, control, encoding, lookup};
    return predict(job, threads);
}

void tnn_tabulate(const tnn_lookup *lookup, const tnn_network *network, float *tabled) {
    current_kernels()->tabulate(lookup, network, network->parameters, tabled);
}

size_t tnn_tabled_floats(const tnn_lookup *lookup, const tnn_network *network) {
    size_t table = (lookup->entry_count + 1) * round_up(network->sizes[1], TNN_MAX_LANES);
    return table + network->count - (network->sizes[0] + 1) * network->sizes[1] + TNN_MAX_LANES;
}

tnn_status tnn_parameter_jacobian(const tnn_network *network, const tnn_matrix *x,
                                  double *jacobian) {
    const Kernels *kernels = current_kernels();
    Workspace *work = workspace_create(network, NULL, x->rows, true, kernels->lanes);
    if (!work) return TNN_NO_MEMORY;
    uint64_t mode = flush_subnormals();
    tnn_status status = kernels->parameter_jacobian(work, network->parameters, x, jacobian);
    set_float_mode(mode);
    release(work);
    return status;
}
