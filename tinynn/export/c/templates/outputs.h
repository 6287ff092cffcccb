/* From the networks' mean `y` to output `o` in the user's units, and its derivative by `y`. */
tnn_INLINE tnn_real tnn_in_units(int o, float y, tnn_real *slope)
{
#if tnn_TARGETS
    *slope = tnn_READ(tnn_real, tnn_target_scales + o);
    if (tnn_LOGGED(o)) {
        const tnn_real grown = *slope * (tnn_real)tnn_exp(y > tnn_CAP ? tnn_CAP : y);
        *slope = y > tnn_CAP ? 0 : grown;
        return grown;
    }
    const tnn_real value = tnn_READ(tnn_real, tnn_target_centers + o) + *slope * (tnn_real)y;
    return tnn_FLOORED(o) && value < 0 ? (*slope = 0) : value;
#else
    (void)o;
    *slope = 1;
    return (tnn_real)y;
#endif
}
