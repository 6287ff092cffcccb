/* What an application takes from model.h. Its object file is what is measured as flash. */
#include "model.h"

#ifdef WITH_CLASSES
const char *volatile label;
#endif

void run_predict(const model_real *x, model_real *out)
{
    model_predict(x, out);
#ifdef WITH_CLASSES
    label = model_class_names[model_classify(x)];
#endif
}

#ifdef WITH_JACOBIAN
void run_jacobian(const model_real *x, model_real *out) { model_jacobian(x, out); }
#endif
