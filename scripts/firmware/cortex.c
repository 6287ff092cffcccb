/* Starts a Cortex-M under QEMU, whose RAM is already zero. */
#include <stdint.h>

extern uint32_t stack_top[];
int main(void);
void reset(void);

void reset(void)
{
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* CPACR: switch the FPU on */
    __asm__ volatile("dsb; isb");
#endif
    main();
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void);
} vectors = {stack_top, reset};
