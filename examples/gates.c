/* One neuron learns OR and AND, and fails to learn XOR. From the project's folder:
 *
 *     cc -Icsrc examples/gates.c csrc/neuron.c -lm && ./a.out
 */
#include <stdio.h>

#include "neuron.h"

static void learn(const char *name, const float *targets) {
    const float x[] = {0, 0,   0, 1,   1, 0,   1, 1};
    Data data = {.rows = 4, .x = x, .y = targets};

    float weights[] = {0.000329f, 0.524587f}; /* the lessons' start; any small numbers will do */
    Neuron neuron = {.inputs = 2, .weights = weights, .bias = 0, .activate = sigmoid};

    float weight_slopes[2];
    Slopes slopes = {.weights = weight_slopes};
    int iterations = 100000;
    float rate = 0.5f, eps = 0.001f;

    float before = mse(&neuron, &data);
    gradient_descent(&neuron, &data, iterations, rate, eps, &slopes);

    printf("%s: MSE %f -> %f\n", name, before, mse(&neuron, &data));
    printf("  weights %f %f, bias %f\n", weights[0], weights[1], neuron.bias);
    printf("  x1  x2    output  target\n");
    for (int row = 0; row < data.rows; row++) {
        const float *inputs = &x[row * neuron.inputs];
        printf("%4g%4g%10f%8g\n", inputs[0], inputs[1], forward(&neuron, inputs), targets[row]);
    }
    printf("\n");
}

int main(void) {
    const float or_targets[] = {0, 1, 1, 1};
    const float and_targets[] = {0, 0, 0, 1};
    const float xor_targets[] = {0, 1, 1, 0}; /* no straight line parts these 1s from these 0s */
    learn("OR", or_targets);
    learn("AND", and_targets);
    learn("XOR", xor_targets);
    return 0;
}
