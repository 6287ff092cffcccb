tnn_FUNCTION int tnn_classify(const tnn_real *x)
{
    tnn_real out[tnn_OUTPUTS];
    int best = 0;
    tnn_predict(x, out);
    for (int i = 1; i < tnn_OUTPUTS; i++) best = out[i] > out[best] ? i : best;
    return best;
}
