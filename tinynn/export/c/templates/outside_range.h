/* For each column in use, `checks` has 4 * its intervals in `limits`, plus these flags. */
enum { tnn_whole_only = 1, tnn_takes_blanks = 2 };

tnn_FUNCTION int tnn_outside_range(const tnn_real *x)
{
    const tnn_limit_type *limits = tnn_limits;
    int outside = 0;
    for (int column = 0; column < tnn_USED; column++) {
        const tnn_real v = x[tnn_READ(tnn_index, tnn_used + column)];
        const tnn_check_type check = tnn_READ(tnn_check_type, tnn_checks + column);
        int known = check < 4;
        for (long left = check / 4; left > 0; left--, limits += 2)
            known |= (tnn_real)tnn_READ(tnn_limit_type, limits) <= v
                     && v <= (tnn_real)tnn_READ(tnn_limit_type, limits + 1)
                     && (!(check & tnn_whole_only) || v == (tnn_real)(long)v);
        outside += tnn_is_blank(v) ? !(check & tnn_takes_blanks) : !known;
    }
    return outside;
}
