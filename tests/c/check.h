/* Tests of the C core without Python, for where Python cannot easily follow: under ThreadSanitizer
 * and LeakSanitizer, on another CPU in an emulator, and with allocations made to fail.
 * scripts/sanitize.py and scripts/portability.py build and run them. */
#ifndef CHECK_H
#define CHECK_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tinynn.h"

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define COUNT(array) (sizeof(array) / sizeof *(array))
void check(bool passed, const char *text, const char *file, int line);

static inline bool near(double value, double expected, double tolerance) {
    return fabs(value - expected) <= tolerance * (1 + fabs(expected));
}

/* faults.c: makes the n-th allocation or thread start from now fail, counting from 1. */
void fail_at(long n);
/* Whether that failure has happened. Cancels it if not. */
bool failure_happened(void);

/* problem.c: a network, random data of exactly the size needed, and answers in double. */
enum { MOST_LAYERS = 3, MOST_WIDTH = 112 };
typedef struct {
    size_t layers, sizes[MOST_LAYERS + 1];
    tnn_activation activations[MOST_LAYERS];
    tnn_loss loss;
} Shape;
typedef struct {
    const Shape *shape;
    tnn_network network;
    tnn_dataset data;
    size_t inputs, outputs, rows;
    tnn_optimizer optimizer; /* Adam and backpropagation, unless a test changes them */
    tnn_method method;
} Problem;

Problem make_problem(const Shape *shape, size_t rows, int layout);
void free_problem(Problem *problem);
/* In the next two, parameter number `nudged` is raised by `step`. */
void exact_outputs(const Problem *problem, size_t row, size_t nudged, double step, double *outputs);
double exact_loss(const Problem *problem, size_t nudged, double step);
/* On shuffled batches, validated on the same rows. */
tnn_status train(Problem *problem, size_t batch_size, uint64_t steps, int threads,
                 tnn_control *control);

void test_neuron(void);
void test_network(void);
void test_threads(void);
void test_failed_allocations(void);

#endif
