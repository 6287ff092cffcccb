/* A hidden layer of neurons, and two ways to find their slopes. Read neuron.h first.
 *
 *   5. Network           hidden neurons read the row, and an output neuron reads them
 *   6. nudge_network     the slopes as in neuron.c: a pass over the rows for each parameter
 *   7. backprop_network  the same slopes by the chain rule: one pass forward, and one back
 *
 * layer.c has the arithmetic, and examples/xor.c a program that uses it.
 * tinynn/reference/layers.py says the same in Python, for any number of layers. */
#ifndef TNN_LAYER_H
#define TNN_LAYER_H

#include "neuron.h"

/* The chain rule needs to know how steep an activation is, at the output that it gave. */
typedef float (*Steepness)(float output);
float identity_steepness(float output);
float sigmoid_steepness(float output);
float tanh_steepness(float output);
float relu_steepness(float output);

/* 5. Network: hidden neurons read the row, and an output neuron reads them. */
typedef struct {
    int hidden;      /* how many hidden neurons there are: 1 or more */
    Neuron *neurons; /* the hidden neurons, and then the output neuron */
    float *outputs;  /* the caller gives room for each hidden neuron's output */
    Steepness hidden_steepness, output_steepness;
} Network;

float network_forward(Network *network, const float *x);
float network_mse(Network *network, const Data *data);

/* These fill in a Slopes for each neuron, all but its mse. descend then moves one neuron. */
void nudge_network(Network *network, const Data *data, float eps, Slopes *slopes);
void backprop_neuron(const Neuron *neuron, Steepness steepness, const Data *data, Slopes *slopes);
void backprop_network(Network *network, const Data *data, Slopes *slopes);
void descend(Neuron *neuron, const Slopes *slopes, float rate);

#endif
