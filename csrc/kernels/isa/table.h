/* Compiles every kernel. The including stub defines LANES, KERNELS and ISA_NAME and, if it needs
 * more than the compiler's baseline, TARGET. */
#include "kernels/kernels.h"

#define PRAGMA_TEXT(text) _Pragma(#text)
#define PRAGMA(text) PRAGMA_TEXT(text)

#if defined(TARGET) && defined(__clang__)
PRAGMA(clang attribute push(__attribute__((target(TARGET))), apply_to = function))
#elif defined(TARGET)
PRAGMA(GCC target(TARGET))
#endif

/* On Windows, gcc aligns the stack to only 16 bytes, yet may store wider vectors there with moves
 * that demand more (its bug 54412). These assembler macros swap in the moves that do not. */
#if defined(TARGET) && defined(_WIN64) && !defined(__clang__)
#define REPLACE_INSTRUCTION(old, new) \
    __asm__(".macro " #old " operands:vararg\n" #new " \\operands\n.endm");
REPLACE_INSTRUCTION(vmovaps, vmovups)
REPLACE_INSTRUCTION(vmovapd, vmovupd)
REPLACE_INSTRUCTION(vmovdqa, vmovdqu)
REPLACE_INSTRUCTION(vmovdqa32, vmovdqu32)
REPLACE_INSTRUCTION(vmovdqa64, vmovdqu64)
#endif

#include "kernels/encode.h"
#include "kernels/float64.h"
#include "kernels/integer_neurons.h"
#include "kernels/neuron/calls.h"
#include "kernels/predict.h"
#include "kernels/soap.h"

#if defined(TARGET) && defined(__clang__)
#pragma clang attribute pop
#endif

const Kernels KERNELS = {
    ISA_NAME, LANES,
    neuron_output, {neuron_forward, neuron_mse, neuron_gradient_descent, neuron_perceptron_rule},
    evaluate_rows, predict_rows, parameter_jacobian, update_parameters, soap_direction,
    encode_rows, predict_doubles, tabulate, fold_gradient, integer_neurons,
    interpolate_integers,
};
