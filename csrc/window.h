/* The features of windows of a sensor's stream. */
#ifndef TNN_WINDOW_H
#define TNN_WINDOW_H

#include <stddef.h>
#include <stdint.h>

/* cdef begin */
#define TNN_WINDOW_FEATURES 18

/* For each of `windows` starts, writes the features of `length` readings of one channel from there.
 * `length` is 4 to 32768, `gain` 1 to 16, and `features` is (windows, TNN_WINDOW_FEATURES). */
void tnn_window_features(const int32_t *readings, const int64_t *starts, size_t windows,
    uint16_t length, uint8_t gain, int32_t *features);
/* cdef end */

#endif
