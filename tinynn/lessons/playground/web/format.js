// Numbers as text.

export const withCommas = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 15 }).format;

/** To `digits` significant digits, with a real minus sign. Never "NaN" or "Infinity". */
export function rounded(value, digits = 4) {
  if (!Number.isFinite(value)) return "too large";
  const near = Number(value.toPrecision(digits));
  const size = Math.abs(near);
  const plain = size === 0 || (size >= 1e-5 && size < 1e7);
  const text = plain ? withCommas(near) : near.toExponential().replace("e+", "e");
  return text.replaceAll("-", "−");
}

/** As `rounded`, with brackets around a negative number, for the middle of a formula. */
export function operand(value, digits = 4) {
  return value < 0 ? `(${rounded(value, digits)})` : rounded(value, digits);
}

/** The number with the fewest digits that is the same float32. */
export function shortest(value) {
  for (let digits = 1; digits < 9; digits++) {
    const near = Number(value.toPrecision(digits));
    if (Math.fround(near) === Math.fround(value)) return near;
  }
  return Number(value.toPrecision(9));
}

export function counted(count, thing) {
  return `${withCommas(count)} ${thing}${count === 1 ? "" : "s"}`;
}

/** A user's text, cut so that it leaves room for the picture. */
export function clipped(text, length = 20) {
  return text.length <= length ? text : `${text.slice(0, length - 1)}…`;
}

/** The least of 1, 2, 5, 10, 20, ... or of 0.5, 0.2, ... that is at least `value`. */
export function roundedUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= value);
}
