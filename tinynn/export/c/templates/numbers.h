/* The networks compute in tnn_number. Their constants are floats, whatever that type is. */
#define tnn_FLOAT(at) ((tnn_number)tnn_READ(float, at))
#define tnn_ONE ((tnn_number)1)

tnn_INLINE tnn_number tnn_clip(tnn_number z, tnn_number low, tnn_number high)
{
    z = z < low ? low : z;
    return z > high ? high : z;
}

/* A pass of its own: its comparisons would stop an activation's loop being vectorised. */
tnn_KERNEL void tnn_clip_quads(tnn_number *z, int quads, tnn_number limit)
{
    for (int i = 0; i < 4 * quads; i++) z[i] = tnn_clip(z[i], -limit, limit);
}
