/* The encoding and the networks in double precision, for solvers that take finite differences of a
 * model. The parameters stay floats. Each row has a lane of its own, in plain loops that compilers
 * vectorise, and so gets the same bits alone as in a batch. */
#ifndef TNN_FLOAT64_H
#define TNN_FLOAT64_H

#include "kernels/encode.h"

enum { DOUBLE_LANES = 8 };
typedef struct { double at[DOUBLE_LANES]; } Doubles;
#define EACH_LANE for (size_t lane = 0; lane < DOUBLE_LANES; lane++)

INLINE double clip(double x, double low, double high) {
    x = x < low ? low : x;
    return x > high ? high : x;
}

/* e^x for |x| <= 700, as 2^n e^r. The library's exp would take one lane at a time. */
INLINE double exponential(double x) {
    const double rounder = 0x1.8p52 + 1023; /* leaves n and the exponent's bias in the low bits */
    union { double value; uint64_t bits; } power = {x * 1.4426950408889634 + rounder};
    double r = x - (power.value - rounder) * 0.6931471805599453, series = 1;
    UNROLL for (int k = 12; k > 0; k--) series = 1 + r * (1.0 / k) * series;
    power.bits <<= 52;
    return power.value * series;
}

/* Each of these activations is (height + rise * sum) * sigmoid(steepness * sum) - drop. */
static const struct { double height, rise, steepness, drop; } GATED[] = {
    [TNN_IDENTITY] = {0, 2, 0, 0}, [TNN_SIGMOID] = {1, 0, 1, 0}, [TNN_TANH] = {2, 0, 2, 1},
    [TNN_RELU] = {0, 1, 1e30, 0},  [TNN_SILU] = {0, 1, 1, 0},
};

/* Turns weighted sums into outputs, and gives their slopes. */
INLINE void activate_doubles(tnn_activation activation, size_t count, Doubles *restrict values,
                             Doubles *restrict slopes) {
    double rise = GATED[activation].rise, steepness = GATED[activation].steepness;
    for (size_t j = 0; j < count; j++)
        EACH_LANE slopes[j].at[lane] = clip(-steepness * values[j].at[lane], -200, 200);
    for (size_t j = 0; j < count; j++) EACH_LANE {
        double gate = 1 / (1 + exponential(slopes[j].at[lane]));
        double gated = (GATED[activation].height + rise * values[j].at[lane]) * gate;
        values[j].at[lane] = gated - GATED[activation].drop;
        slopes[j].at[lane] = rise * gate + steepness * (1 - gate) * gated;
    }
}

INLINE Doubles weigh_doubles(const Doubles *x, const float *weights, size_t count, size_t stride) {
    Doubles sum = {{0}};
    for (size_t i = 0; i < count; i++)
        EACH_LANE sum.at[lane] += weights[i * stride] * x[i].at[lane];
    return sum;
}

/* Spare lanes repeat the last row. */
INLINE Doubles load_doubles(const double *column, size_t rows, size_t stride) {
    Doubles x;
    EACH_LANE x.at[lane] = column[smaller(lane, rows - 1) * stride];
    return x;
}

/* False if a cell is infinite. */
static bool encode_doubles(const tnn_encoding *encoding, const double *cells, size_t rows,
                           Doubles *feature) {
    const tnn_operation *operation = encoding->operations;
    size_t columns = encoding->column_count;
    bool infinite = false;
    memset(feature, 0, encoding->features * sizeof *feature);
    for (const tnn_column *column = encoding->columns; column < encoding->columns + columns;
         column++, cells++) {
        Doubles x = load_doubles(cells, rows, columns), value;
        EACH_LANE infinite |= fabs(x.at[lane]) == INFINITY;
        for (size_t k = 0; k < column->operations; k++, feature += operation++->ends_feature) {
            if (operation->kind == TNN_RAMP) {
                EACH_LANE {
                    double z = (x.at[lane] - column->center) * column->scale;
                    z = clip(z == z ? z : 0, operation->low, operation->high);
                    value.at[lane] = z - operation->origin;
                }
            } else if (operation->kind == TNN_WAVE) {
                EACH_LANE {
                    double t = wave_position(operation, x.at[lane]);
                    value.at[lane] = t == t ? 4 * t * (1 - fabs(t)) : 0;
                }
            } else { /* a float holds these exactly */
                float flat[DOUBLE_LANES];
                apply_operation(column, operation, x.at, DOUBLE_LANES, flat);
                EACH_LANE value.at[lane] = flat[lane];
            }
            EACH_LANE feature->at[lane] += operation->weight * value.at[lane];
        }
    }
    return !infinite;
}

/* `values` and `slopes` have a place for each input and then each neuron. Returns the first
 * output's place. */
static size_t forward_doubles(const tnn_network *network, Doubles *values, Doubles *slopes) {
    const float *weights = network->parameters;
    size_t at = 0;
    for (size_t k = 0; k < network->layers; k++) {
        size_t inputs = network->sizes[k], outputs = network->sizes[k + 1], next = at + inputs;
        for (size_t j = 0; j < outputs; j++) {
            values[next + j] = weigh_doubles(values + at, weights + j, inputs, outputs);
            EACH_LANE values[next + j].at[lane] += weights[inputs * outputs + j];
        }
        activate_doubles(network->activations[k], outputs, values + next, slopes + next);
        weights += (inputs + 1) * outputs;
        at = next;
    }
    return at;
}

/* Leaves one output's derivatives by the inputs at the start of `deltas`. */
static void backward_doubles(const tnn_network *network, const Doubles *slopes, size_t at,
                             size_t output, Doubles *deltas) {
    const float *weights = network->parameters + network->count;
    for (size_t j = 0; j < network->sizes[network->layers]; j++)
        EACH_LANE deltas[at + j].at[lane] = j == output;
    for (size_t k = network->layers; k--; at -= network->sizes[k]) {
        size_t inputs = network->sizes[k], outputs = network->sizes[k + 1];
        weights -= (inputs + 1) * outputs;
        for (size_t j = at; j < at + outputs; j++)
            EACH_LANE deltas[j].at[lane] *= slopes[j].at[lane];
        for (size_t i = 0; i < inputs; i++)
            deltas[at - inputs + i] = weigh_doubles(deltas + at, weights + i * outputs, outputs, 1);
    }
}

static tnn_status predict_doubles(const tnn_encoding *encoding, const tnn_network *networks,
                                  size_t members, const double *cells, size_t rows, bool jacobian,
                                  double *results) {
    size_t places = 0, inputs = networks->sizes[0], outputs = networks->sizes[networks->layers];
    for (const tnn_network *network = networks; network < networks + members; network++) {
        size_t own = 0;
        for (size_t k = 0; k <= network->layers; k++) own += network->sizes[k];
        places = larger(places, own);
    }
    Doubles *values = allocate(3 * (uint64_t)places, sizeof *values);
    if (!values) return TNN_NO_MEMORY;
    Doubles *slopes = values + places, *deltas = slopes + places;
    size_t each = jacobian ? inputs : 1, row_length = outputs * each;
    memset(results, 0, rows * row_length * sizeof *results);
    bool finite = true;
    for (size_t first = 0; first < rows && finite; first += DOUBLE_LANES) {
        size_t count = smaller(DOUBLE_LANES, rows - first);
        double *sums = results + first * row_length;
        const double *x = cells + first * (encoding ? encoding->column_count : inputs);
        if (encoding) finite = encode_doubles(encoding, x, count, values);
        else for (size_t i = 0; i < inputs; i++) values[i] = load_doubles(x + i, count, inputs);
        for (const tnn_network *network = networks; network < networks + members; network++) {
            size_t at = forward_doubles(network, values, slopes);
            for (size_t output = 0; output < outputs; output++) {
                if (jacobian) backward_doubles(network, slopes, at, output, deltas);
                const Doubles *found = jacobian ? deltas : values + at + output;
                for (size_t row = 0; row < count; row++)
                    for (size_t i = 0; i < each; i++)
                        sums[row * row_length + output * each + i] += found[i].at[row];
            }
        }
        for (size_t i = 0; i < count * row_length; i++)
            finite &= isfinite(sums[i] /= (double)members) != 0;
    }
    release(values);
    return finite ? TNN_OK : TNN_NOT_FINITE;
}

#endif
