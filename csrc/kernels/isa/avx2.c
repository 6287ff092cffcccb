#include "platform/common.h"

#ifdef TNN_X86
#define LANES 8
#define KERNELS kernels_avx2
#define ISA_NAME "avx2"
#define TARGET "avx2,fma,bmi"
#include "kernels/isa/table.h"
#endif
