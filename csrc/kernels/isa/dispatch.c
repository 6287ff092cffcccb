/* Picks the kernels for this CPU. */
#include "kernels/kernels.h"

static const Kernels *selected = &kernels_scalar;

static const Kernels *available(int n) {
    const Kernels *found[4];
    int count = 0;
#ifdef TNN_X86
    /* These also check that the operating system saves the wide registers. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi")) {
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
            __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
            found[count++] = &kernels_avx512;
        found[count++] = &kernels_avx2;
    }
#endif
#if defined(TNN_X86) || defined(TNN_ARM)
    found[count++] = &kernels_baseline;
#endif
    found[count++] = &kernels_scalar;
    return n >= 0 && n < count ? found[n] : NULL;
}

const Kernels *current_kernels(void) { return selected; }

const char *tnn_isa_available(int n) { return available(n) ? available(n)->name : NULL; }

void tnn_isa_select(int n) {
    if (available(n)) selected = available(n);
}

const char *tnn_isa(void) { return selected->name; }

int tnn_lanes(void) { return (int)selected->lanes; }

const char *tnn_compiler(void) {
#if defined(__clang__)
    return "clang " __clang_version__;
#elif defined(__GNUC__)
    return "gcc " __VERSION__;
#elif defined(_MSC_VER)
    return "msvc";
#else
    return "other";
#endif
}

/* Apart from the engine's table, since cffi calls a named function sooner than a pointer. */
float tnn_neuron_output(const tnn_neuron *neuron, const void *x, int layout, bool activated) {
    return selected->neuron_output(neuron, x, layout & TNN_FLOAT64, activated);
}

const tnn_engine *tnn_vector_engine(void) { return &selected->neuron; }
