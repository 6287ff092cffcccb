/* An AVR's clock is timer 1, and it prints through its first serial port. */
#include <avr/interrupt.h>
#include <avr/sleep.h>

extern uint8_t __heap_start[];
#define free_ram __heap_start
#define stack_pointer() ((uint8_t *)SP + 1)

static volatile uint16_t overflows;
ISR(TIMER1_OVF_vect) { overflows++; }

static void put(char letter)
{
    UCSR0B = 1 << TXEN0;
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = (uint8_t)letter;
}

static void stop(void) { sleep_mode(); /* with interrupts off, this ends the simulation */ }

static void start_clock(void)
{
    overflows = 0;
    TIMSK1 = 1 << TOIE1;
    TCCR1B = 1 << CS10;
    TCNT1 = 0;
    sei();
}

static uint32_t stop_clock(void)
{
    const uint16_t count = TCNT1;
    cli();
    TCCR1B = 0;
    return (uint32_t)overflows << 16 | count;
}
