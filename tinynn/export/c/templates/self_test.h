tnn_FUNCTION int tnn_self_test(void)
{
    int wrong = tnn_WINDOW_FAULTS;
    /* `volatile`, so that the device does the work and not the compiler. */
    for (volatile int row = 0; row < tnn_TESTS; row = row + 1) {
        const tnn_real *test = tnn_tests + row * (tnn_INPUTS + tnn_OUTPUTS);
        tnn_real x[tnn_INPUTS], out[tnn_OUTPUTS];
        for (int i = 0; i < tnn_INPUTS; i++) x[i] = tnn_READ(tnn_real, test++);
        tnn_predict(x, out);
        for (int o = 0; o < tnn_OUTPUTS; o++) {
            const tnn_real expected = tnn_READ(tnn_real, test++), error = out[o] - expected;
            tnn_real tolerance = tnn_READ(tnn_real, tnn_tolerances + o);
            /* With a log link, the network's rounding is multiplied by the output. */
            if (tnn_LOGGED(o)) tolerance += tnn_RELATIVE_TOLERANCE * expected;
            wrong += !(-tolerance <= error && error <= tolerance);
        }
    }
    return wrong;
}
