// Waits for the wrist to move, reads one window of samples, and asks model.h which gesture it was.
// docs/arduino.md makes model.h, which belongs in this folder.
#include "model.h"

const unsigned long PERIOD = 20000;  // microseconds between samples, as in the training logs
model_window window = {0};

void setup()
{
    Serial.begin(115200);
    if (model_self_test() != 0) Serial.println(F("The self-test failed."));
}

// The logs' takes began in the same way, so a gesture has the same place in its window.
bool moving()
{
    return abs(analogRead(A0) - 338) + abs(analogRead(A1) - 338) + abs(analogRead(A2) - 405) > 20;
}

void loop()
{
    while (!moving()) {}

    model_real sample[model_CHANNELS];
    unsigned long due = micros();
    do {
        while ((long)(micros() - due) < 0) {}
        due += PERIOD;
        sample[model_CHANNEL_AX] = analogRead(A0);
        sample[model_CHANNEL_AY] = analogRead(A1);
        sample[model_CHANNEL_AZ] = analogRead(A2);
    } while (!model_push(&window, sample));

    Serial.println(model_class_names[model_classify(window.x)]);
}
