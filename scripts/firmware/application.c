/* The least firmware that uses all of model.h but its options. Its size is the flash reported. */
#include "model.h"

extern volatile model_real port; /* the linker puts it outside static RAM */

int main(void)
{
    model_real x[model_INPUTS], out[model_OUTPUTS];
    for (;;) {
        for (int i = 0; i < model_INPUTS; i++) x[i] = port;
        model_predict(x, out);
        for (int o = 0; o < model_OUTPUTS; o++) port = out[o];
        if (model_outside_range(x)) port = 0;
#ifdef model_NAME_SIZE
        char name[model_NAME_SIZE];
        for (const char *at = model_class_name(model_classify(x), name); *at; at++) port = *at;
#endif
    }
}
