/* Copies a class's name to `text`, which has room for tnn_NAME_SIZE bytes, and returns `text`. */
tnn_FUNCTION char *tnn_class_name(int place, char *text)
{
    for (int i = 0; i < tnn_NAME_SIZE; i++) text[i] = tnn_READ(char, tnn_labels[place] + i);
    return text;
}

#if defined(ARDUINO) && defined(__cplusplus) \
    && (defined(__AVR__) || defined(ESP8266) || defined(ARDUINO_ARCH_ESP8266))
#include <Arduino.h> /* for __FlashStringHelper, the type by which Serial.print knows flash */
#define tnn_class_names tnn_flash_labels()
struct tnn_flash_labels {
    const __FlashStringHelper *operator[](int place) const
    {
        return reinterpret_cast<const __FlashStringHelper *>(tnn_labels[place]);
    }
};
#else
#define tnn_class_names tnn_labels
#endif
