/* From the networks' mean `y` to output `o` in the user's units, and its derivative by `y`. */
tnn_INLINE tnn_real tnn_in_units(int o, float y, tnn_real *slope)
{
#if tnn_TARGETS
    *slope = tnn_READ(tnn_real, tnn_target_scales + o);
    return tnn_READ(tnn_real, tnn_target_centers + o) + *slope * (tnn_real)y;
#else
    (void)o;
    *slope = 1;
    return (tnn_real)y;
#endif
}
