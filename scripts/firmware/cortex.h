/* A Cortex-M's clock is SysTick, and it prints through semihosting. */
#include <stdint.h>

extern uint8_t free_ram[];
#define SYSTICK ((volatile uint32_t *)0xE000E010) /* control, reload, count */

static void semihost(uint32_t operation, uintptr_t argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static void put(char letter) { semihost(0x03, (uintptr_t)&letter); }
static void stop(void) { semihost(0x18, 0x20026); }

static void start_clock(void)
{
    SYSTICK[1] = 0xFFFFFF;
    SYSTICK[2] = 0;
    SYSTICK[0] = 5; /* on, at the processor's clock */
}

static uint32_t stop_clock(void) { return 0xFFFFFF - SYSTICK[2]; }

__attribute__((always_inline)) static inline uint8_t *stack_pointer(void)
{
    uint8_t *top;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    return top;
}
