/* An operation is a byte: a kind, and flags. Its arguments are next in `floats` and `reals`. */
enum {
    tnn_ramp, tnn_wave, tnn_weekday, tnn_match, tnn_blank, tnn_lookup, tnn_kinds = 7,
    tnn_follows = 8, /* a ramp starts where the last ended; a code is the last one plus 1 */
    tnn_scales = 16, /* the column's center and scale come first */
    tnn_weighted = 32, tnn_ends_feature = 64, tnn_ends_column = 128
};

/* Kinds that the model lacks cost no code. */
#define tnn_HAS(kind, operation) (tnn_KINDS >> kind & 1 && (operation & tnn_kinds) == kind)

/* The place of `v` among rising codes, or -1. Of consecutive codes only the first is stored. */
tnn_INLINE long tnn_find(tnn_real v, const tnn_real *codes, long count, int consecutive)
{
    for (long low = 0; low < count;) {
        const long middle = (low + count) / 2;
        tnn_real code = tnn_READ(tnn_real, consecutive ? codes : codes + middle);
        if (consecutive) code += (tnn_real)middle;
        if (code == v) return middle;
        if (code < v) low = middle + 1;
        else count = middle;
    }
    return -1;
}

/* Turns raw readings into `features`, the networks' inputs. With `row`, it instead takes an
 * output's derivatives by the features, and adds those by the readings to `row`. */
tnn_INLINE void tnn_encode(const tnn_real *x, tnn_number *features, tnn_real *row)
{
    const uint8_t *operations = tnn_operations;
    const tnn_real *reals = tnn_reals;
    const float *floats = tnn_floats;
    for (int column = 0; column < tnn_USED; column++) {
        const tnn_used_type input = tnn_READ(tnn_used_type, tnn_used + column);
        const tnn_real v = tnn_input(x, input);
        tnn_real scale = 0, code = -1;
        tnn_number z = 0, high = 0, sum = 0;
        long codes = 0, place = -1;
        int operation;
        do {
            tnn_real slope = 0;
            tnn_number value;
            /* Bits that are set in no operation, or in all, are then known to the compiler. */
            operation = (tnn_READ(uint8_t, operations++) & tnn_ANY) | tnn_ALL;
            if (operation & tnn_scales) {
                const tnn_real center = tnn_READ(tnn_real, reals++);
                scale = tnn_READ(tnn_real, reals++);
                z = tnn_is_blank(v) ? 0 : (tnn_number)((v - center) * scale);
            }
            if (tnn_HAS(tnn_ramp, operation)) {
                const tnn_number low = operation & tnn_follows ? high : tnn_FLOAT(floats++);
                high = tnn_FLOAT(floats++);
                value = tnn_clip(z, low, high) - tnn_clip(0, low, high);
                slope = low <= z && z < high ? scale : 0;
            } else if (tnn_HAS(tnn_match, operation)) {
                code = operation & tnn_follows ? code + 1 : tnn_READ(tnn_real, reals++);
                value = v == code ? tnn_ONE : 0;
            } else if (tnn_HAS(tnn_lookup, operation)) {
                if (!codes) { /* a column's first lookup finds the place for them all */
                    codes = (long)tnn_READ(tnn_real, reals++);
                    place = tnn_find(v, reals, codes, operation & tnn_follows);
                    reals += operation & tnn_follows ? 1 : codes;
                }
                value = place < 0 ? 0 : tnn_FLOAT(floats + place);
                floats += codes;
            } else if (tnn_HAS(tnn_wave, operation)) {
                const tnn_real period = tnn_READ(tnn_real, reals++);
                const tnn_real turns = v / period + tnn_READ(tnn_real, reals++);
                const tnn_number t = 1 - 2 * (tnn_number)(turns - tnn_floor(turns));
                const tnn_number size = t < 0 ? -t : t;
                value = tnn_is_blank(v) ? 0 : 4 * t * (1 - size);
                slope = (tnn_real)(16 * size - 8) / period;
            } else if (tnn_HAS(tnn_weekday, operation)) {
                const tnn_real days = tnn_floor(v / 86400);
                const tnn_real weekday = days - 7 * tnn_floor(days / 7);
                value = weekday == tnn_READ(tnn_real, reals++) ? tnn_ONE : 0;
            } else {
                value = tnn_is_blank(v) ? tnn_ONE : 0;
            }
            const tnn_number weight = operation & tnn_weighted ? tnn_FLOAT(floats++) : 1;
            sum += weight * value;
            if (row && !tnn_is_blank(v)) row[input] += slope * (tnn_real)(weight * *features);
            if (operation & tnn_ends_feature) {
                if (!row) *features = sum;
                features++;
                sum = 0;
            }
        } while (!(operation & tnn_ends_column));
    }
}
