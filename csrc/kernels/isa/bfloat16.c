/* Compiles the product in bfloat16, which only some CPUs with AVX-512 have. */
#include "kernels/kernels.h"

#if defined(TNN_X86) && (__GNUC__ >= 11 || __clang_major__ >= 13)
#define LANES 16
#define TARGET "avx512f,avx512dq,avx512vl,avx512bw,avx512bf16,avx2,fma,bmi"
#include "kernels/isa/target.h"

#include "kernels/matmul/bfloat16.h"

END_OF_TARGET

PairedProduct *bfloat16_product(void) {
    bool has_it = __builtin_cpu_supports("avx512bf16") && __builtin_cpu_supports("avx512bw");
    return has_it && current_kernels() == &kernels_avx512 ? multiply_bfloat16 : NULL;
}
#else
PairedProduct *bfloat16_product(void) { return NULL; }
#endif

bool tnn_has_bfloat16(void) { return bfloat16_product() != NULL; }
