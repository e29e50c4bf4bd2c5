// Turns decimal digits into the nearest double without making a string, which would take most of a load's time.

/** Keeps every product below, and its rounding error, among the normal doubles. */
const MAX_EXPONENT = 250;
/** Splits a double into halves whose products are exact. */
const SPLITTER = 2 ** 27 + 1;
/** Far above the relative error of the two-double product, which is near 2^-103. */
const DOUBT = 2 ** -90;

/** The powers of ten that a double holds exactly. */
const EXACT_POWERS = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));
/** Each power of ten as the sum of two doubles, filled in when it is first needed. */
const powers = new Float64Array(2 * (2 * MAX_EXPONENT + 1));

function fillPower(exponent: number, at: number): void {
  const shift = exponent < 0 ? 128 + Math.ceil(-exponent * Math.log2(10)) : 0;
  const power = 10n ** BigInt(Math.abs(exponent));
  const scaled = exponent < 0 ? (1n << BigInt(shift)) / power : power;
  const scale = 1 / Number(1n << BigInt(shift));
  powers[at] = Number(scaled) * scale;
  powers[at + 1] = Number(scaled - BigInt(Number(scaled))) * scale;
}

/** What rounding took from `product`, which is `a * b`. */
function productError(a: number, b: number, product: number): number {
  const aHigh = SPLITTER * a - (SPLITTER * a - a);
  const bHigh = SPLITTER * b - (SPLITTER * b - b);
  const aLow = a - aHigh;
  const bLow = b - bHigh;
  return aHigh * bHigh - product + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

/**
 * Replaces `values[nth]`, a whole number below 10^15, by the double nearest to its digits, followed by the
 * `tailDigits` (up to 9) of `tail`, times 10^`exponent`. Returns false if it cannot be sure of that.
 */
export function scaleDecimal(
  values: Float64Array,
  nth: number,
  tail: number,
  tailDigits: number,
  exponent: number,
): boolean {
  const head = values[nth];
  if (tailDigits === 0 && exponent >= -22 && exponent <= 22) {
    values[nth] = exponent < 0 ? head / EXACT_POWERS[-exponent] : head * EXACT_POWERS[exponent];
    return true;
  }
  if (exponent < -MAX_EXPONENT || exponent > MAX_EXPONENT) return false;
  const at = 2 * (exponent + MAX_EXPONENT);
  if (powers[at] === 0) fillPower(exponent, at);
  // The digits are exactly high + low.
  const shifted = head * EXACT_POWERS[tailDigits];
  const high = shifted + tail;
  const low = tail - (high - shifted) + productError(head, EXACT_POWERS[tailDigits], shifted);
  const product = high * powers[at];
  const rest = productError(high, powers[at], product) + (high * powers[at + 1] + low * powers[at]);
  const doubt = product * DOUBT;
  values[nth] = product + (rest + doubt);
  return values[nth] === product + (rest - doubt);
}
