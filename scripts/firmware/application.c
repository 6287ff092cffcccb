/* The least firmware that uses all of model.h but its options. Its size is the flash reported. */
#include "model.h"

extern volatile model_real port; /* the linker puts it outside static RAM */

int main(void)
{
    model_real out[model_OUTPUTS];
#ifdef model_WINDOW
    model_window window = {0};
    model_real sample[model_CHANNELS], *const x = window.x;
#else
    model_real x[model_INPUTS];
#endif
    for (;;) {
#ifdef model_WINDOW
        for (int i = 0; i < model_CHANNELS; i++) sample[i] = port;
        if (!model_push(&window, sample)) continue;
#else
        for (int i = 0; i < model_INPUTS; i++) x[i] = port;
#endif
        model_predict(x, out);
        for (int o = 0; o < model_OUTPUTS; o++) port = out[o];
        if (model_outside_range(x)) port = 0;
#ifdef model_NAME_SIZE
        char name[model_NAME_SIZE];
        for (const char *at = model_class_name(model_classify(x), name); *at; at++) port = *at;
#endif
    }
}
