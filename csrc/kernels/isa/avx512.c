#include "platform/common.h"

#ifdef TNN_X86
#define LANES 16
#define KERNELS kernels_avx512
#define ISA_NAME "avx512"
#define TARGET "avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi"
#include "kernels/isa/table.h"
#endif
