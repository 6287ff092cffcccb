// Reads three sensors each second, and asks model.h what the plant needs.
// docs/arduino.md makes model.h, which belongs in this folder.
#include "model.h"

void setup()
{
    Serial.begin(9600);
    pinMode(LED_BUILTIN, OUTPUT);
    if (model_self_test() != 0) Serial.println(F("The self-test failed."));
}

void loop()
{
    model_real x[model_INPUTS] = {0}, chances[model_OUTPUTS];
    x[model_IN_SOIL] = analogRead(A0);
    x[model_IN_LIGHT] = analogRead(A1);
    x[model_IN_HEAT] = analogRead(A2);

    const int need = model_classify(x);
    const bool trusted = model_outside_range(x) == 0;
    model_predict(x, chances);
    digitalWrite(LED_BUILTIN, trusted && need == model_CLASS_WATER);

    Serial.print(model_class_names[need]);
    Serial.print(' ');
    Serial.print(100 * chances[need] / model_SCALE_PROBABILITY);
    Serial.println(trusted ? F("%") : F("%, but these readings are new to the model"));
    delay(1000);
}
