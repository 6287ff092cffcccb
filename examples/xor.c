/* A hidden layer learns XOR, which one neuron cannot. From the project's folder:
 *
 *     cc -Icsrc examples/xor.c csrc/layer.c csrc/neuron.c -lm && ./a.out
 */
#include <math.h>
#include <stdio.h>

#include "layer.h"

enum { INPUTS = 2, HIDDEN = 3, NEURONS = HIDDEN + 1 };

static void compare_slopes(const Network *network, const Slopes *nudged, const Slopes *exact) {
    printf("neuron   parameter    nudging  chain rule\n");
    for (int n = 0; n < NEURONS; n++) {
        const char *kind = n < HIDDEN ? "hidden" : "output";
        int number = n < HIDDEN ? n + 1 : 1;
        for (int i = 0; i < network->neurons[n].inputs; i++) {
            printf("%s %d  weight %d %10f  %10f\n", kind, number, i + 1, nudged[n].weights[i],
                   exact[n].weights[i]);
        }
        printf("%s %d      bias %10f  %10f\n", kind, number, nudged[n].bias, exact[n].bias);
    }
}

int main(void) {
    const float x[] = {0, 0,   0, 1,   1, 0,   1, 1};
    const float y[] = {0, 1, 1, 0};
    Data data = {.rows = 4, .x = x, .y = y};

    /* Hidden neurons must start unlike each other, or they would all learn the same thing. */
    float hidden_weights[HIDDEN][INPUTS] = {{0.5f, -0.4f}, {0.9f, 0.8f}, {-0.3f, 0.7f}};
    float output_weights[HIDDEN] = {0.6f, -0.5f, 0.4f};
    Neuron neurons[NEURONS];
    for (int h = 0; h < HIDDEN; h++) {
        neurons[h] = (Neuron){.inputs = INPUTS, .weights = hidden_weights[h], .activate = tanhf};
    }
    neurons[HIDDEN] = (Neuron){.inputs = HIDDEN, .weights = output_weights, .activate = sigmoid};
    float outputs[HIDDEN];
    Network network = {.hidden = HIDDEN, .neurons = neurons, .outputs = outputs,
                       .hidden_steepness = tanh_steepness, .output_steepness = sigmoid_steepness};

    float nudged_room[NEURONS][INPUTS + HIDDEN], exact_room[NEURONS][INPUTS + HIDDEN];
    Slopes nudged[NEURONS], exact[NEURONS];
    for (int n = 0; n < NEURONS; n++) {
        nudged[n].weights = nudged_room[n];
        exact[n].weights = exact_room[n];
    }
    nudge_network(&network, &data, 0.001f, nudged);
    backprop_network(&network, &data, exact);
    compare_slopes(&network, nudged, exact);

    float before = network_mse(&network, &data), rate = 1;
    for (int iteration = 0; iteration < 2000; iteration++) {
        backprop_network(&network, &data, exact); /* nudge_network would do as well, slowly */
        for (int n = 0; n < NEURONS; n++) {
            descend(&neurons[n], &exact[n], rate);
        }
    }

    printf("\nXOR: MSE %f -> %f\n", before, network_mse(&network, &data));
    printf("  x1  x2    output  target\n");
    for (int row = 0; row < data.rows; row++) {
        const float *inputs = &x[row * INPUTS];
        printf("%4g%4g%10f%8g\n", inputs[0], inputs[1], network_forward(&network, inputs), y[row]);
    }
    return 0;
}
