/* Bare-metal firmware for QEMU's mps2-an386, a Cortex-M4F: runs model.h's self-test, measures the
 * stack of each call, and reports through semihosting. */
#include <stdint.h>

#include "model.h"

extern uint32_t stack_top[], bss_start[], bss_end[];
void reset(void);
void run_predict(const model_real *x, model_real *out);
void run_jacobian(const model_real *x, model_real *out);

enum { WRITE_STRING = 0x04, EXIT = 0x18, EXIT_OK = 0x20026, EXIT_ERROR = 0x20023 };
enum { PAINT = 0x5AA5C33C, PAINTED_WORDS = 65536 };

static void semihost(uint32_t operation, uintptr_t argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

static void report(const char *name, uint32_t value)
{
    char text[13] = {[11] = '\n'}, *start = text + 11;
    do *--start = (char)('0' + value % 10);
    while (value /= 10);
    semihost(WRITE_STRING, (uintptr_t)name);
    semihost(WRITE_STRING, (uintptr_t)start);
}

/* Paints the free stack, makes the call, and finds the deepest word that it changed. */
__attribute__((noinline)) static uint32_t stack_of(void (*run)(const model_real *, model_real *))
{
    static model_real out[model_OUTPUTS * model_INPUTS];
    volatile uint32_t *top, *word;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (word = top - PAINTED_WORDS; word < top; word++) *word = PAINT;
    run(model_test_x[0], out);
    for (word = top - PAINTED_WORDS; word < top && *word == PAINT;) word++;
    return 4 * (uint32_t)(top - word);
}

__attribute__((noinline)) static int check(void)
{
    const int wrong = model_self_test();
    report("wrong=", (uint32_t)wrong);
    report("stack=", stack_of(run_predict));
    report("jacobian_stack=", stack_of(run_jacobian));
    return wrong;
}

static void fault(void) { semihost(EXIT, EXIT_ERROR); }

void reset(void)
{
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* CPACR: switch the FPU on */
    __asm__ volatile("dsb; isb");
    for (volatile uint32_t *word = bss_start; word < bss_end; word++) *word = 0;
    semihost(EXIT, check() ? EXIT_ERROR : EXIT_OK);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void); /* reset, NMI, hard fault */
} vectors = {stack_top, {reset, fault, fault}};
