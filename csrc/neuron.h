/* One neuron, and how it learns. There are four ideas:
 *
 *   1. Neuron            a weight for each input, a bias and an activation
 *   2. forward           its output for one row of inputs
 *   3. mse               how wrong it is over all the rows
 *   4. gradient_descent  nudge each parameter, see how the mse moves, and step the other way
 *
 * neuron.c has the arithmetic, and examples/gates.c a program that uses it. Python runs this code
 * for Neuron(..., engine="plain"). tinynn/reference/neuron.py says the same in Python. */
#ifndef TNN_NEURON_H
#define TNN_NEURON_H

/* 1. Neuron: a weight for each input, a bias and an activation.
 * The weights and the bias are its parameters: the numbers that learning changes. */
typedef struct {
    int inputs;
    float *weights;
    float bias;
    float (*activate)(float sum); /* a function, such as sigmoid */
} Neuron;

/* The examples to learn from. */
typedef struct {
    long rows;
    const float *x; /* the first row's inputs, then the second row's, and so on */
    const float *y; /* each row's target: the output that we want */
} Data;

/* What nudging finds out: the mse, and how steeply it rises with each parameter. */
typedef struct {
    float mse;
    float *weights; /* the caller gives room for one slope per weight */
    float bias;
} Slopes;

/* Activations. Any function from float to float will do, such as tanhf from <math.h>. */
float identity(float sum);
float step(float sum);
float sigmoid(float sum);
float relu(float sum);

float forward(const Neuron *neuron, const float *x);
float mse(const Neuron *neuron, const Data *data);
void gradient(Neuron *neuron, const Data *data, float eps, Slopes *slopes);
void gradient_descent(Neuron *neuron, const Data *data, int iterations, float rate, float eps,
                      Slopes *slopes);

#endif
