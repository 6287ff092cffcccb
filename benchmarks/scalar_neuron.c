/* The plain way to train a sigmoid neuron by finite differences: two mse calls per parameter. */
#include <math.h>

static float mse(const float *parameters, int inputs, const float *x, const float *y, int rows) {
    float squares = 0;
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        for (int i = 0; i < inputs; i++) sum += parameters[i] * x[row * inputs + i];
        float error = 1 / (1 + expf(-(sum + parameters[inputs]))) - y[row];
        squares += error * error;
    }
    return squares / rows;
}

void descend(float *parameters, int inputs, const float *x, const float *y, int rows,
             int iterations, float rate, float eps) {
    float slopes[inputs + 1];
    for (int iteration = 0; iteration < iterations; iteration++) {
        for (int p = 0; p <= inputs; p++) {
            float saved = parameters[p], before = mse(parameters, inputs, x, y, rows);
            parameters[p] += eps;
            slopes[p] = (mse(parameters, inputs, x, y, rows) - before) / eps;
            parameters[p] = saved;
        }
        for (int p = 0; p <= inputs; p++) parameters[p] -= rate * slopes[p];
    }
}
