#include "check.h"

/* Widths on both sides of every vector length. */
static const Shape SHAPES[] = {
    {1, {1, 1}, {TNN_IDENTITY}, TNN_MSE},
    {2, {2, 4, 1}, {TNN_TANH, TNN_SIGMOID}, TNN_CROSS_ENTROPY},
    {2, {5, 17, 3}, {TNN_RELU, TNN_SOFTMAX}, TNN_CROSS_ENTROPY},
    {2, {19, 8, 18}, {TNN_SIGMOID, TNN_SOFTMAX}, TNN_MSE},
    {3, {7, 33, 15, 2}, {TNN_SILU, TNN_TANH, TNN_IDENTITY}, TNN_MSE},
    {3, {4, 67, 3, 5}, {TNN_RELU, TNN_SILU, TNN_SIGMOID}, TNN_MSE},
    {2, {6, 11, 2}, {TNN_TANH, TNN_IDENTITY}, TNN_POISSON},
    /* These take the Jacobian input by input, skip zeros, read rows in place and table sums. */
    {2, {2, 9, 21}, {TNN_RELU, TNN_SOFTMAX}, TNN_CROSS_ENTROPY},
    {3, {3, 83, 107, 1}, {TNN_RELU, TNN_RELU, TNN_IDENTITY}, TNN_MSE},
    {2, {101, 31, 1}, {TNN_RELU, TNN_SIGMOID}, TNN_CROSS_ENTROPY},
    {2, {43, 49, 1}, {TNN_RELU, TNN_IDENTITY}, TNN_MSE},
};
static const double STEP = 1e-7;

static void predictions_are_right(const Problem *problem) {
    const tnn_matrix *x = &problem->data.x;
    const tnn_network twins[] = {problem->network, problem->network};
    float *outputs = malloc(x->rows * problem->outputs * sizeof(float));
    for (size_t members = 1; members <= 2; members++) {
        CHECK(tnn_predict(twins, members, x->data, x->rows, x->layout, false, outputs, 1, NULL) ==
              TNN_OK);
        for (size_t row = 0; row < x->rows; row++) {
            double exact[MOST_WIDTH];
            exact_outputs(problem, row, 0, 0, exact);
            for (size_t j = 0; j < problem->outputs; j++)
                CHECK(near(outputs[row * problem->outputs + j], exact[j], 1e-5));
        }
    }
    free(outputs);
}

/* Raising an input by d adds d * weight to each first-layer sum, as raising its bias does. */
static void derivatives_by_the_inputs_are_right(const Problem *problem) {
    const tnn_matrix *x = &problem->data.x;
    size_t inputs = problem->inputs, outputs = problem->outputs, width = problem->shape->sizes[1];
    size_t row = x->rows - 1;
    float *jacobian = malloc(x->rows * outputs * inputs * sizeof(float));
    CHECK(tnn_predict(&problem->network, 1, x->data, x->rows, x->layout, true, jacobian, 1,
                      NULL) == TNN_OK);
    double *exact = calloc(outputs * inputs, sizeof(double)), high[MOST_WIDTH], low[MOST_WIDTH];
    for (size_t k = 0; k < width; k++) {
        exact_outputs(problem, row, inputs * width + k, STEP, high);
        exact_outputs(problem, row, inputs * width + k, -STEP, low);
        for (size_t at = 0; at < outputs * inputs; at++)
            exact[at] += (high[at / inputs] - low[at / inputs]) / (2 * STEP) *
                         problem->network.parameters[at % inputs * width + k];
    }
    for (size_t at = 0; at < outputs * inputs; at++)
        CHECK(near(jacobian[row * outputs * inputs + at], exact[at], 1e-5));
    free(exact);
    free(jacobian);
}

static void the_loss_and_gradient_are_right(const Problem *problem) {
    size_t count = problem->network.count;
    tnn_objective objective = {problem->shape->loss, TNN_BACKPROP, 0};
    float *gradient = malloc(count * sizeof(float));
    double loss;
    CHECK(tnn_evaluate(&problem->network, &problem->data, &objective, &loss, gradient, 1, NULL) ==
          TNN_OK);
    CHECK(near(loss, exact_loss(problem, 0, 0), 1e-5));
    /* On a large problem a sample will do, as each exact slope takes two passes. */
    size_t skip = count > 1000 ? count / 47 : problem->rows > 5 && count > 20 ? 23 : 1;
    for (size_t p = 0; p < count; p += skip) {
        double exact = (exact_loss(problem, p, STEP) - exact_loss(problem, p, -STEP)) / (2 * STEP);
        CHECK(near(gradient[p], exact, 1e-5));
    }
    free(gradient);
}

static void training_lowers_the_loss(const Shape *shape, tnn_optimizer optimizer) {
    Problem problem = make_problem(shape, 65, 0);
    problem.optimizer = optimizer;
    if (problem.network.count < 20) problem.method = TNN_CENTRAL; /* which has its own buffer */
    double before = exact_loss(&problem, 0, 0);
    CHECK(train(&problem, 16, 200, 1, NULL) == TNN_OK);
    CHECK(exact_loss(&problem, 0, 0) < 0.6 * before);
    free_problem(&problem);
}

static void an_infinite_input_is_refused(const Shape *shape, size_t rows) {
    Problem problem = make_problem(shape, rows, 0);
    float *x = (float *)problem.data.x.data, *out = malloc(rows * problem.outputs * sizeof(float));
    x[rows * problem.inputs - 1] = INFINITY;
    CHECK(tnn_predict(&problem.network, 1, x, rows, 0, false, out, 1, NULL) == TNN_NOT_FINITE);
    free(out);
    free_problem(&problem);
}

void test_network(void) {
    const size_t rows[] = {1, 2, 5, 33, 259};
    for (size_t s = 0; s < COUNT(SHAPES); s++) {
        for (size_t r = 0; r < COUNT(rows); r++) {
            Problem problem = make_problem(SHAPES + s, rows[r], (int)(s + r) % 4);
            predictions_are_right(&problem);
            derivatives_by_the_inputs_are_right(&problem);
            the_loss_and_gradient_are_right(&problem);
            free_problem(&problem);
            an_infinite_input_is_refused(SHAPES + s, rows[r]);
        }
        training_lowers_the_loss(SHAPES + s, TNN_ADAM);
        training_lowers_the_loss(SHAPES + s, TNN_SOAP);
    }
}
