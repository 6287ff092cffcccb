/* Classifies one pump with the header that `tinynn export pumps.tnn -o model.h` writes. */
#include <stdio.h>

#include "model.h"

int main(void)
{
    model_real x[model_INPUTS], chances[model_OUTPUTS];
    x[model_IN_TYPE] = model_TYPE_SCREW;
    x[model_IN_SPEED] = 950;
    x[model_IN_LOAD] = 55;
    x[model_IN_TEMPERATURE] = 50.1f;
    x[model_IN_VIBRATION] = 2.4f;

    int state = model_classify(x);
    model_predict(x, chances);
    printf("%s (%.2f)\n", model_class_names[state], (double)chances[state]);
    return 0;
}
