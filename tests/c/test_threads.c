#include <pthread.h>
#include <sched.h>

#include "check.h"

/* Large enough for the core to share out predictions, gradients and updates. */
static const Shape SHAPE = {
    3, {30, 72, 64, 3}, {TNN_RELU, TNN_TANH, TNN_SOFTMAX}, TNN_CROSS_ENTROPY};
enum { ROWS = 2500, BATCH = 512, OUTPUTS = 3 };

/* If no second thread were started, there would be nothing here for ThreadSanitizer to see. */
extern _Atomic long threads_started;

static void training_gives_the_same_bits_on_any_threads(void) {
    Problem alone = make_problem(&SHAPE, ROWS, 0);
    CHECK(train(&alone, BATCH, 12, 1, NULL) == TNN_OK);
    for (int threads = 2; threads <= 3; threads++) {
        Problem shared = make_problem(&SHAPE, ROWS, 0);
        long before = threads_started;
        CHECK(train(&shared, BATCH, 12, threads, NULL) == TNN_OK);
        CHECK(threads_started > before);
        size_t bytes = alone.network.count * sizeof(float);
        CHECK(!memcmp(alone.network.parameters, shared.network.parameters, bytes));
        free_problem(&shared);
    }
    free_problem(&alone);
}

typedef struct {
    Problem *problem;
    int threads;
    tnn_control control;
    _Atomic int status; /* -1 while running */
    float outputs[ROWS * OUTPUTS];
} Call;

static void *predict(void *argument) {
    Call *call = argument;
    call->status = tnn_predict(&call->problem->network, 1, call->problem->data.x.data, ROWS, 0,
                               false, call->outputs, call->threads, &call->control);
    return NULL;
}

static void callers_can_share_a_network(void) {
    Problem problem = make_problem(&SHAPE, ROWS, 0);
    Call alone = {.problem = &problem, .threads = 1}, calls[2] = {alone, alone};
    pthread_t callers[2];
    long before = threads_started;
    predict(&alone);
    for (int i = 0; i < 2; i++) {
        calls[i].threads = 2 + i;
        CHECK(!pthread_create(callers + i, NULL, predict, calls + i));
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(callers[i], NULL);
        CHECK(calls[i].status == TNN_OK);
        CHECK(!memcmp(calls[i].outputs, alone.outputs, sizeof alone.outputs));
    }
    CHECK(threads_started > before + 2);
    free_problem(&problem);
}

static void *train_for_ever(void *argument) {
    Call *call = argument;
    call->status = train(call->problem, BATCH, 1000000000, call->threads, &call->control);
    return NULL;
}

static void another_thread_can_watch_and_stop_training(void) {
    Problem problem = make_problem(&SHAPE, ROWS, 0);
    Call call = {.problem = &problem, .threads = 3, .status = -1};
    pthread_t trainer;
    CHECK(!pthread_create(&trainer, NULL, train_for_ever, &call));
    while (tnn_done(&call.control) < 3 && call.status == -1) sched_yield();
    tnn_stop(&call.control);
    pthread_join(trainer, NULL);
    CHECK(call.status == TNN_INTERRUPTED);
    CHECK(isfinite(exact_loss(&problem, 0, 0)));
    free_problem(&problem);
}

void test_threads(void) {
    training_gives_the_same_bits_on_any_threads();
    callers_can_share_a_network();
    another_thread_can_watch_and_stop_training();
}
