/* Compiles every kernel. The including stub defines LANES, KERNELS and ISA_NAME and, if it needs
 * more than the compiler's baseline, TARGET. */
#include "kernels/kernels.h"

#include "kernels/isa/target.h"

#include "kernels/encode.h"
#include "kernels/float64.h"
#include "kernels/integer_features.h"
#include "kernels/integer_neurons.h"
#include "kernels/neuron/calls.h"
#include "kernels/predict.h"
#include "kernels/soap.h"

END_OF_TARGET

const Kernels KERNELS = {
    ISA_NAME, LANES,
    neuron_output, {neuron_forward, neuron_mse, neuron_gradient_descent, neuron_perceptron_rule},
    evaluate_rows, predict_rows, parameter_jacobian, update_parameters, soap_direction,
    encode_rows, predict_doubles, tabulate, fold_gradient, integer_neurons,
    integer_readings, interpolate_integers,
};
