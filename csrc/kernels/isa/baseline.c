/* The vectors that every x86-64 and every 64-bit Arm CPU has. */
#include "platform/common.h"

#if defined(TNN_X86) || defined(TNN_ARM)
#define LANES 4
#define KERNELS kernels_baseline
#ifdef TNN_X86
#define ISA_NAME "sse2"
#else
#define ISA_NAME "neon"
#endif
#include "kernels/isa/table.h"
#endif
