/* Pushes a window of pseudo-random samples. Returns 1 unless its features are Python's. */
#define tnn_DRAW_ONE(place, input, scale, shift, gain, wanted) \
    state = (uint16_t)(state * 25173u + 13849u); \
    sample[input] = (tnn_real)((int32_t)(state >> 5) - 1024) / scale;
tnn_KERNEL int tnn_test_window(void)
{
    volatile uint16_t state = 0; /* so that the device does the work and not the compiler */
    tnn_real sample[tnn_CHANNELS] = {0};
    uint32_t checksum = 0;
    tnn_window w;
    w.count = 0;
    do {
        tnn_EACH_CHANNEL(tnn_DRAW_ONE)
    } while (!tnn_push(&w, sample));
    for (int i = 0; i < tnn_INPUTS; i++) checksum = checksum * 31 + (uint32_t)(int32_t)w.x[i];
    return checksum != tnn_WINDOW_CHECKSUM;
}
