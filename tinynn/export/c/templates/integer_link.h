/* Turns a last neuron's output into a target's. A logged one is 2^(value / 256), up to 2^30. */
tnn_INLINE tnn_whole tnn_link(int32_t product, int8_t shift, tnn_whole offset, int floored,
    int logged, tnn_whole ceiling)
{
    tnn_whole value = product >> shift;
    if (logged && value > ceiling) value = ceiling;
    value += offset;
    if (value < 0 && (floored || logged)) value = 0;
    if (!logged) return value;
    const unsigned drop = value > 30 * 256 ? 0 : 30 * 256 - (unsigned)value;
    return (int32_t)tnn_decay(drop & 255) << 15 >> (drop >> 8);
}
