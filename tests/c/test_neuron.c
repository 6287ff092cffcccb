#include "check.h"

static const tnn_engine *engine; /* the one under test */

static tnn_status descend(const tnn_neuron *neuron, const tnn_dataset *data, tnn_descent descent,
                          float *entries) {
    tnn_trace trace = {.entries = entries, .width = 2 * neuron->inputs + 3, .capacity = 4};
    if (descent.method == TNN_BACKPROP && engine == tnn_vector_engine())
        return tnn_neuron_backprop(neuron, data, &descent, &trace, NULL);
    return engine->gradient_descent(neuron, data, &descent, &trace, NULL);
}

static void the_identity_lesson_gives_its_digits(void) {
    float x[1001], parameters[2], entries[4 * 5];
    size_t rows = 0;
    for (float value = 0; value < 1; value += 0.001f) x[rows++] = value;
    tnn_dataset data = {{x, rows, 1, 0}, {x, rows, 1, 0}, .rows = rows, .mean_weight = 1};
    tnn_neuron neuron = {1, TNN_IDENTITY, parameters};
    const struct { uint64_t rounds; double weight; } figures[] = {
        {1, 0.668168}, {2, 0.889301}, {3, 0.963104}, {100, 0.999950}};
    for (size_t i = 0; i < COUNT(figures); i++) {
        parameters[0] = parameters[1] = 0;
        tnn_descent descent = {figures[i].rounds, 1, 1e-4f, TNN_FORWARD, 0, 1};
        CHECK(descend(&neuron, &data, descent, entries) == TNN_OK);
        CHECK(fabs(parameters[0] - figures[i].weight) <= 5e-7);
    }
}

/* A neuron's parameters are laid out as those of a network with one output. */
static void a_neuron_agrees_with_double_arithmetic(size_t inputs, size_t rows,
                                                   tnn_activation kind) {
    Shape shape = {1, {inputs, 1}, {kind}, TNN_MSE};
    Problem problem = make_problem(&shape, rows, 0);
    tnn_neuron neuron = {inputs, kind, problem.network.parameters};
    float *outputs = malloc(rows * sizeof(float)), entries[4 * (2 * MOST_WIDTH + 3)], mse;
    CHECK(engine->forward(&neuron, problem.data.x.data, rows, 0, true, outputs, NULL) == TNN_OK);
    for (size_t row = 0; row < rows; row++) {
        double exact;
        exact_outputs(&problem, row, 0, 0, &exact);
        CHECK(near(outputs[row], exact, 1e-5));
    }
    CHECK(engine->mse(&neuron, &problem.data, &mse, NULL) == TNN_OK);
    CHECK(near(mse, exact_loss(&problem, 0, 0), 1e-5));
    const float eps = 0.01f;
    tnn_descent slopes_only = {0, 0, eps, TNN_CENTRAL, 0, inputs + 1};
    CHECK(descend(&neuron, &problem.data, slopes_only, entries) == TNN_OK);
    for (size_t p = 0; p <= inputs; p++) {
        double exact = (exact_loss(&problem, p, eps) - exact_loss(&problem, p, -eps)) / (2 * eps);
        CHECK(near(entries[inputs + 2 + p], exact, 1e-3));
    }
    slopes_only.method = TNN_BACKPROP;
    CHECK(descend(&neuron, &problem.data, slopes_only, entries) == TNN_OK);
    for (size_t p = 0; p <= inputs; p++) {
        double exact = (exact_loss(&problem, p, 1e-6) - exact_loss(&problem, p, -1e-6)) / 2e-6;
        CHECK(near(entries[inputs + 2 + p], exact, 1e-4));
    }
    free(outputs);
    free_problem(&problem);
}

static void test_engine(void) {
    the_identity_lesson_gives_its_digits();
    const size_t inputs[] = {1, 2, 6, 7, 15, 16, 17, 35}, rows[] = {1, 4, 67};
    const tnn_activation kinds[] = {TNN_IDENTITY, TNN_SIGMOID, TNN_TANH, TNN_RELU};
    for (size_t i = 0; i < COUNT(inputs); i++)
        for (size_t r = 0; r < COUNT(rows); r++)
            a_neuron_agrees_with_double_arithmetic(inputs[i], rows[r], kinds[(i + r) % 4]);
    a_neuron_agrees_with_double_arithmetic(3, 1500, TNN_SIGMOID);
}

void test_neuron(void) {
    engine = tnn_vector_engine();
    test_engine();
    engine = tnn_plain_engine();
    test_engine();
}
