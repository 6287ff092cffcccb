/* Fails each allocation and thread start of each call in turn. The call must then say
 * TNN_NO_MEMORY or give its usual result, and LeakSanitizer sees that it lets go of the rest. */
#include "check.h"

static const Shape SHAPE = {3, {30, 72, 64, 1}, {TNN_RELU, TNN_RELU, TNN_SIGMOID}, TNN_MSE};
enum { ROWS = 1300, RESULTS = 8000, THREADS = 2 };

typedef tnn_status Call(Problem *problem, float *results);

static tnn_status predict(Problem *problem, float *results) {
    return tnn_predict(&problem->network, 1, problem->data.x.data, ROWS, 0, false, results, THREADS,
                       NULL);
}

static tnn_status jacobian(Problem *problem, float *results) {
    return tnn_predict(&problem->network, 1, problem->data.x.data, 9, 0, true, results, THREADS,
                       NULL);
}

static tnn_status gradient(Problem *problem, float *results) {
    tnn_objective objective = {TNN_MSE, TNN_BACKPROP, 0};
    double loss;
    return tnn_evaluate(&problem->network, &problem->data, &objective, &loss, results, THREADS,
                        NULL);
}

static tnn_status fit(Problem *problem, float *results) {
    Problem copy = *problem;
    copy.optimizer = TNN_SOAP; /* it allocates all that Adam does, and more */
    size_t bytes = problem->network.count * sizeof(float);
    copy.network.parameters = memcpy(results, problem->network.parameters, bytes);
    tnn_status status = train(&copy, 512, 3, THREADS, NULL);
    if (status != TNN_OK) CHECK(!memcmp(results, problem->network.parameters, bytes));
    return status;
}

static tnn_status describe_targets(Problem *problem, float *results) {
    tnn_targets targets = {0};
    tnn_status status = tnn_describe_targets(&problem->data, 1, false, &targets, &(double){0});
    *results = (float)targets.variance;
    return status;
}

static tnn_status neuron_slopes(Problem *problem, float *results) {
    tnn_neuron neuron = {problem->inputs, TNN_SIGMOID, problem->network.parameters};
    tnn_descent descent = {0, 0, 0.01f, TNN_FORWARD, 0, neuron.inputs + 1};
    tnn_trace trace = {.entries = results + 1, .width = 2 * neuron.inputs + 3, .capacity = 2};
    const tnn_engine *engine = tnn_vector_engine();
    tnn_status status = engine->mse(&neuron, &problem->data, results, NULL);
    if (status) return status;
    return engine->gradient_descent(&neuron, &problem->data, &descent, &trace, NULL);
}

void test_failed_allocations(void) {
    Call *calls[] = {predict, jacobian, gradient, fit, describe_targets, neuron_slopes};
    Problem problem = make_problem(&SHAPE, ROWS, 0);
    for (size_t i = 0; i < COUNT(calls); i++) {
        float usual[RESULTS] = {0};
        CHECK(calls[i](&problem, usual) == TNN_OK);
        int refusals = 0;
        for (long n = 1;; n++) {
            float results[RESULTS] = {0};
            fail_at(n);
            tnn_status status = calls[i](&problem, results);
            bool happened = failure_happened();
            if (happened && status == TNN_NO_MEMORY) refusals++;
            else CHECK(status == TNN_OK && !memcmp(results, usual, sizeof usual));
            if (!happened) break;
        }
        CHECK(refusals > 0);
    }
    free_problem(&problem);
}
