/* Arithmetic on subnormal numbers is many times slower, and Adam's moments decay into them. Each
 * thread of the engine treats them as zero while it works, then restores the caller's mode. */
#ifndef TNN_SUBNORMALS_H
#define TNN_SUBNORMALS_H

#include "platform/common.h"

#if defined(TNN_X86) || defined(_M_X64) /* MSVC has these two intrinsics too */
#include <xmmintrin.h>
enum { FLUSH_BITS = 0x8040 }; /* flush to zero, denormals are zero */
static inline uint64_t float_mode(void) { return _mm_getcsr(); }
static inline void set_float_mode(uint64_t mode) { _mm_setcsr((unsigned)mode); }
#elif defined(TNN_ARM)
enum { FLUSH_BITS = 1 << 24 };
static inline uint64_t float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static inline void set_float_mode(uint64_t mode) { __asm__ volatile("msr fpcr, %0" ::"r"(mode)); }
#else
enum { FLUSH_BITS = 0 };
static inline uint64_t float_mode(void) { return 0; }
static inline void set_float_mode(uint64_t mode) { (void)mode; }
#endif

/* Returns the mode to hand back to set_float_mode(). */
static inline uint64_t flush_subnormals(void) {
    uint64_t mode = float_mode();
    set_float_mode(mode | FLUSH_BITS);
    return mode;
}

#endif
