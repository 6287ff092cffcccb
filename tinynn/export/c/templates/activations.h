/* Hidden layers use the quicker "rational" forms. Those from tnn_relu on take quads. */
enum tnn_activation {
    tnn_identity, tnn_step, tnn_softmax, tnn_sigmoid, tnn_silu,
    tnn_relu, tnn_tanh, tnn_rational_sigmoid, tnn_rational_silu
};

/* `z` has room for a whole number of quads, which are vectors of four. */
tnn_INLINE void tnn_activate(enum tnn_activation kind, tnn_number *z, int count)
{
    const int quads = (count + 3) / 4;
    for (int i = count; i < 4 * quads && kind >= tnn_relu; i++) z[i] = 0;
    if (kind == tnn_step)
        for (int i = 0; i < count; i++) z[i] = z[i] >= 0 ? tnn_ONE : z[i] < 0 ? 0 : z[i];
    if (kind == tnn_sigmoid || kind == tnn_silu)
        for (int i = 0; i < count; i++) z[i] = (kind == tnn_silu ? z[i] : 1) / (1 + tnn_exp(-z[i]));
    if (kind == tnn_softmax) {
        tnn_number top = z[0], sum = 0;
        for (int i = 1; i < count; i++) top = z[i] > top ? z[i] : top;
        for (int i = 0; i < count; i++) sum += z[i] = tnn_exp(z[i] - top);
        for (int i = 0; i < count; i++) z[i] /= sum;
    }
    if (kind == tnn_relu)
        for (int i = 0; i < 4 * quads; i++) z[i] = z[i] < 0 ? 0 : z[i];
    if (kind == tnn_rational_sigmoid) tnn_sigmoid_quads(z, quads);
    if (kind == tnn_tanh) tnn_tanh_quads(z, quads);
    for (int quad = 0; quad < quads && kind == tnn_rational_silu; quad++, z += 4) {
        tnn_number gate[4];
        for (int i = 0; i < 4; i++) gate[i] = z[i];
        tnn_sigmoid_quads(gate, 1);
        for (int i = 0; i < 4; i++) gate[i] *= z[i];
        for (int i = 0; i < 4; i++) z[i] = z[i] < -tnn_SATURATED ? 0 : gate[i];
    }
}
