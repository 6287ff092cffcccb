/* Runs model.h's self-test, and measures the time and the stack of a prediction. */
#ifdef __AVR__
#include "avr.h"
#else
#include "cortex.h"
#endif
#include "model.h"

enum { PAINT = 0xA5, FIRST_FULL_ROW = 3 }; /* the rows before it have blanks */

static void print(const char *text)
{
    while (*text) put(*text++);
}

static void report(const char *name, uint32_t value)
{
    char text[12] = {[10] = '\n'}, *start = text + 10;
    do *--start = (char)('0' + value % 10);
    while (value /= 10);
    print(name);
    print(start);
}

static model_real x[model_INPUTS];
model_real out[model_OUTPUTS];

static void load(int row)
{
    for (int i = 0; i < model_INPUTS; i++)
        x[i] = model_READ(model_real, model_tests + row * (model_INPUTS + model_OUTPUTS) + i);
}

__attribute__((noinline)) static void predict(void) { model_predict(x, out); }

/* Paints the free RAM, predicts, and finds the deepest byte that changed. */
__attribute__((noinline)) static uint32_t stack(void)
{
    volatile uint8_t *const top = stack_pointer(), *byte;
    for (byte = free_ram; byte < top; byte++) *byte = PAINT;
    predict();
    for (byte = free_ram; byte < top && *byte == PAINT;) byte++;
    return (uint32_t)(top - byte);
}

#ifdef model_WINDOW
static model_window window;
static model_real sample[model_CHANNELS];

__attribute__((noinline)) static int push(void) { return model_push(&window, sample); }

/* Pushes one window of the self-test's noise. The last push also works out the features. */
static void time_a_window(void)
{
    uint16_t state = 0;
    uint32_t ticks = 0, last = 0;
    for (int whole = 0; !whole; ticks += last) {
        model_EACH_CHANNEL(model_DRAW_ONE)
        start_clock();
        whole = push();
        last = stop_clock();
    }
    report("sample=", ticks / model_WINDOW / model_SUMMED);
    report("ending=", last / model_SUMMED);
    report("window=", sizeof window);
    report("channels=", model_SUMMED);
}
#endif

int main(void)
{
    uint32_t ticks = 0;
    report("wrong=", (uint32_t)model_self_test());
    for (int row = FIRST_FULL_ROW; row < model_TESTS; row++) {
        load(row);
        start_clock();
        predict();
        ticks += stop_clock();
    }
    report("ticks=", ticks / (model_TESTS - FIRST_FULL_ROW));
    report("stack=", stack());
    report("outside=", (uint32_t)model_outside_range(x));
#ifdef model_WINDOW
    time_a_window();
#endif
#ifdef model_NAME_SIZE
    char name[model_NAME_SIZE];
    print("last_class:");
    print(model_class_name(model_OUTPUTS - 1, name));
    print(":\n");
#endif
    stop();
    return 0;
}
