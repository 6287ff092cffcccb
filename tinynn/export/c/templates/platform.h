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

/* So does an ESP8266, unless they are among its code. That can only be read 32 bits at a time. */
#elif defined(ESP8266) || defined(ARDUINO_ARCH_ESP8266)
#define tnn_FLASH __attribute__((section(".irom.text.tnn_constants"), aligned(4)))
/* The 32 bits that hold the byte at `at`, shifted so that this byte is the lowest. */
tnn_INLINE uint32_t tnn_flash_bits(const void *at)
{
    typedef uint32_t __attribute__((may_alias)) any_bits;
    const uintptr_t skipped = (uintptr_t)at % 4;
    const any_bits *start = (const any_bits *)((uintptr_t)at - skipped);
    __asm__("" : "+r"(start)); /* hides the array, whose padding the load may take in */
    uint32_t bits = *start;
    __asm__("" : "+r"(bits)); /* or the compiler would load only the bytes in use */
    return bits >> 8 * skipped;
}
#define tnn_READ(type, at) __extension__({ \
    union { type value; uint32_t four[2]; } copy; \
    const char *const from = (const char *)(at); \
    copy.four[0] = tnn_flash_bits(from); \
    if (sizeof(type) == 8) copy.four[1] = tnn_flash_bits(from + 4); \
    copy.value; })

#else
#define tnn_FLASH
#define tnn_READ(type, at) (*(at))
#endif
