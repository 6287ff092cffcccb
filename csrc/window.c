/* Runs the very code that an exported header holds, so a model trains on what its chip computes.
 * That code lives among the templates, which are installed with the package. */
#include "window.h"

#include <string.h>

#include "../tinynn/export/c/templates/platform.h"
#include "../tinynn/export/c/templates/window_features.h"

_Static_assert(TNN_WINDOW_FEATURES == tnn_channel_features, "window.h miscounts the features");

void tnn_window_features(const int32_t *readings, const int64_t *starts, size_t windows,
    uint16_t length, uint8_t gain, int32_t *features)
{
    for (size_t window = 0; window < windows; window++) {
        const int32_t *reading = readings + starts[window];
        tnn_channel channel;
        tnn_start_channel(&channel, *reading, gain);
        for (uint16_t count = 1; count <= length; count++) {
            tnn_add_level(&channel, tnn_level_of(&channel, *reading++, gain), count);
            const int quarter = tnn_quarter_ending(count, length);
            if (quarter >= 0) channel.quarters[quarter] = channel.total;
        }
        tnn_finish_channel(&channel, length, gain, features + window * TNN_WINDOW_FEATURES);
    }
}
