/* Kernels stay out of line: the code is smaller, and compilers vectorise it more reliably. */
#ifdef __GNUC__
#define tnn_KERNEL static __attribute__((noinline, unused))
#define tnn_INLINE static inline __attribute__((always_inline, unused))
#define tnn_FUNCTION static inline __attribute__((unused))
#define tnn_DATA static const __attribute__((unused))
#else
#define tnn_KERNEL static
#define tnn_INLINE static inline
#define tnn_FUNCTION static inline
#define tnn_DATA static const
#endif

/* An AVR copies constants to its RAM, unless they are marked and read with its own instructions. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define tnn_FLASH PROGMEM
#define tnn_READ(type, at) __extension__({ \
    union { type value; uint8_t one; uint16_t two; uint32_t four[2]; } copy; \
    const void *const from = (at); \
    if (sizeof(type) == 1) copy.one = pgm_read_byte(from); \
    if (sizeof(type) == 2) copy.two = pgm_read_word(from); \
    if (sizeof(type) >= 4) copy.four[0] = pgm_read_dword(from); \
    if (sizeof(type) == 8) copy.four[1] = pgm_read_dword((const uint32_t *)from + 1); \
    copy.value; })
#else
#define tnn_FLASH
#define tnn_READ(type, at) (*(at))
#endif
