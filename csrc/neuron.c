/* The arithmetic of one neuron. Read neuron.h first. */
#include "neuron.h"

#include <math.h>

float identity(float sum) { return sum; }
float step(float sum) { return sum >= 0 ? 1 : 0; }
float sigmoid(float sum) { return 1 / (1 + expf(-sum)); } /* squeezes it to between 0 and 1 */
float relu(float sum) { return sum > 0 ? sum : 0; }

/* 2. forward: the output for one row of inputs, activation(weights . x + bias). */
float forward(const Neuron *neuron, const float *x) {
    float sum = 0;
    for (int i = 0; i < neuron->inputs; i++) {
        sum += neuron->weights[i] * x[i];
    }
    return neuron->activate(sum + neuron->bias);
}

/* 3. mse: how wrong the neuron is over all the rows, as the mean squared error.
 * Squaring makes too high and too low both count as wrong. */
float mse(const Neuron *neuron, const Data *data) {
    float squares = 0;
    for (long row = 0; row < data->rows; row++) {
        const float *x = &data->x[row * neuron->inputs];
        float error = forward(neuron, x) - data->y[row];
        squares += error * error;
    }
    return squares / data->rows;
}

/* The mse with one parameter raised by a small amount, eps. The parameter is then put back. */
static float nudged_mse(Neuron *neuron, float *parameter, const Data *data, float eps) {
    float saved = *parameter;
    *parameter = saved + eps;
    float nudged = mse(neuron, data);
    *parameter = saved;
    return nudged;
}

/* The gradient is a slope for each parameter: (mse of the nudged neuron - mse) / eps.
 * A positive slope means that raising the parameter makes the neuron worse. */
void gradient(Neuron *neuron, const Data *data, float eps, Slopes *slopes) {
    float before = mse(neuron, data);
    for (int i = 0; i < neuron->inputs; i++) {
        slopes->weights[i] = (nudged_mse(neuron, &neuron->weights[i], data, eps) - before) / eps;
    }
    slopes->bias = (nudged_mse(neuron, &neuron->bias, data, eps) - before) / eps;
    slopes->mse = before;
}

/* 4. gradient_descent: nudge each parameter, see how the mse moves, and step the other way.
 * The rate sets the length of the step: too small crawls, and too large overshoots. */
void gradient_descent(Neuron *neuron, const Data *data, int iterations, float rate, float eps,
                      Slopes *slopes) {
    for (int iteration = 0; iteration < iterations; iteration++) {
        gradient(neuron, data, eps, slopes);
        for (int i = 0; i < neuron->inputs; i++) {
            neuron->weights[i] -= rate * slopes->weights[i];
        }
        neuron->bias -= rate * slopes->bias;
    }
}
