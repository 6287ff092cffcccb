#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__ && !defined(tnn_NO_BLANKS)
#error "-ffast-math hides NaN, which marks a blank. Add -fno-finite-math-only or -Dtnn_NO_BLANKS."
#endif
#define tnn_BLANK ((tnn_real)NAN)
#ifdef __MINGW32__ /* whose isnan trips -Wconversion */
#define tnn_is_blank(v) __builtin_isnan(v)
#else
#define tnn_is_blank(v) isnan(v)
#endif
