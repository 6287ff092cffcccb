/* One lane: all that other CPUs and compilers get. It is always built, so it is always tested. */
#define LANES 1
#define KERNELS kernels_scalar
#define ISA_NAME "scalar"
#include "kernels/isa/table.h"
