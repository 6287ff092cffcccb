/* A network's starting weights, its predictions and their derivatives. */
#include "platform/kernels.h"
#include "platform/threads.h"
#include "platform/random.h"
#include "platform/subnormals.h"

enum {
    LONE_ROWS = 2,          /* up to here, one row at a time beats half-empty vectors */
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
    Query query;
    size_t tasks;
    int status;
} Questions;

static bool same_shape(const tnn_network *a, const tnn_network *b) {
    return a->layers == b->layers &&
           !memcmp(a->sizes, b->sizes, (a->layers + 1) * sizeof *a->sizes) &&
           !memcmp(a->activations, b->activations, a->layers * sizeof *a->activations);
}

static void answer_share(void *context, size_t task, size_t worker) {
    (void)worker;
    Questions *questions = context;
    const Kernels *kernels = questions->kernels;
    Query query = questions->query;
    Rows rows = rows_share((Rows){NULL, 0, query.x.rows}, questions->tasks, task, 1);
    tnn_status status = TNN_OK;
    for (size_t end = 0; end < query.members && status == TNN_OK; query.member = end) {
        const tnn_network *network = query.networks + end;
        while (++end < query.members && same_shape(network, query.networks + end)) continue;
        Pass *pass = pass_create(network, rows.count <= LONE_ROWS ? 1 : rows.count, query.jacobian,
                                 kernels->lanes);
        status = pass ? kernels->answer_rows(pass, query, end, rows) : TNN_NO_MEMORY;
        release(pass);
    }
    if (status != TNN_OK) SHARED_STORE(int, questions->status, (int)status);
}

static tnn_status answer(Query query, size_t threads) {
    Questions questions = {current_kernels(), query, 1, TNN_OK};
    if (threads > 1) {
        const tnn_network *networks = query.networks;
        double work = (double)query.x.rows * (double)networks->count * (double)query.members;
        if (query.jacobian) work *= (double)(1 + networks->sizes[networks->layers]);
        threads = (size_t)fmin((double)smaller(threads, query.x.rows / 64), work / THREAD_WORK);
        if (threads > 1) questions.tasks = smaller(threads * TASKS_PER_THREAD, query.x.rows / 64);
    }
    uint64_t mode = flush_subnormals();
    Pool *pool = pool_create(threads);
    pool_run(pool, questions.tasks, answer_share, &questions);
    pool_destroy(pool);
    set_float_mode(mode);
    return (tnn_status)questions.status;
}

tnn_status tnn_predict(const tnn_network *networks, size_t members, const void *x, size_t rows,
                       int layout, float *outputs, int threads, tnn_control *control) {
    tnn_matrix matrix = {x, rows, networks->sizes[0], layout};
    return answer((Query){networks, matrix, false, 0, members, outputs, control}, threads);
}

tnn_status tnn_jacobian(const tnn_network *networks, size_t members, const void *x, size_t rows,
                        int layout, float *jacobian, int threads, tnn_control *control) {
    tnn_matrix matrix = {x, rows, networks->sizes[0], layout};
    return answer((Query){networks, matrix, true, 0, members, jacobian, control}, threads);
}

tnn_status tnn_parameter_jacobian(const tnn_network *network, const tnn_matrix *x,
                                  double *jacobian) {
    const Kernels *kernels = current_kernels();
    Pass *pass = pass_create(network, x->rows, true, kernels->lanes);
    if (!pass) return TNN_NO_MEMORY;
    uint64_t mode = flush_subnormals();
    tnn_status status = kernels->parameter_jacobian(pass, network->parameters, x, jacobian);
    set_float_mode(mode);
    release(pass);
    return status;
}
