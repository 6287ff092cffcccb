/* For each column in use, `checks` has 4 * its intervals in `limits`, plus these flags. */
enum { tnn_whole_only = 1, tnn_takes_blanks = 2 };

tnn_FUNCTION int tnn_outside_range(const tnn_real *x)
{
    const tnn_limits_type *limits = tnn_limits;
    int outside = 0;
    for (int column = 0; column < tnn_USED; column++) {
        const tnn_real v = tnn_input(x, tnn_READ(tnn_used_type, tnn_used + column));
        const tnn_checks_type check = /* less code, if all columns have the same */
            tnn_CHECK ? tnn_CHECK : tnn_READ(tnn_checks_type, tnn_checks + column);
        const tnn_limit n = (tnn_limit)v; /* narrow integers compare in less code */
        char known = check < 4;
        for (tnn_checks_type left = check / 4; left > 0; left--, limits += 2) {
            if (n != v || n < (tnn_limit)tnn_READ(tnn_limits_type, limits)) continue;
            if (n <= (tnn_limit)tnn_READ(tnn_limits_type, limits + 1))
                known = !(check & tnn_whole_only) || v == (tnn_real)(long)v;
        }
        if (tnn_is_blank(v)) known = check & tnn_takes_blanks;
        if (!known) outside++;
    }
    return outside;
}
