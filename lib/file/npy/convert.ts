import { compile } from '../../codegen/compile.js';
import type { BasicType } from '../../datatype/basic.js';
import { type Dtype, type Slot, TYPES_BY_CODE } from './dtype.js';

/** Copies one slot of `count` elements. Returns the first element that does not fit, with its value. */
type Loop = (
  from: DataView,
  to: DataView,
  count: number,
  half: typeof fromHalf,
) => [nth: number, value: unknown] | undefined;

function fromHalf(bits: number): number {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const sign = bits & 0x8000 ? -1 : 1;
  if (exponent === 31) return fraction === 0 ? sign * Infinity : Number.NaN;
  return (sign * (exponent === 0 ? 2 * fraction : 1024 + fraction) * (1 << exponent)) / 2 ** 25;
}

const typeIn = (slot: Slot) => TYPES_BY_CODE.get(slot.code) as BasicType;
const accessor = (slot: Slot) =>
  slot.code === 'f2' ? 'Uint16' : typeIn(slot).ArrayType.name.replace('Array', '');

function loopFor(from: Slot, fromExtent: number, to: Slot, toExtent: number): Loop {
  const [source, target] = [typeIn(from), typeIn(to)];
  const read = `from.get${accessor(from)}(i * ${fromExtent}, ${from.isLittleEndian})`;
  const place = `i * ${toExtent}`;
  let stored = 'x';
  if (source.isBigInt && !target.isBigInt) stored = 'Number(x)';
  else if (target.isBigInt && !source.isBigInt) stored = 'Number.isInteger(x) ? BigInt(x) : 0n';
  // Loose equality compares a bigint with a number exactly.
  const differs = `to.get${accessor(to)}(${place}, ${to.isLittleEndian}) != x ${target.kind === 'float' ? '&& x === x' : ''}`;
  const text = `function (from, to, count, half) {
    for (let i = 0; i < count; i++) {
      const x = ${from.code === 'f2' ? `half(${read})` : read};
      to.set${accessor(to)}(${place}, ${stored}, ${to.isLittleEndian});
      ${source === target ? '' : `if (${differs}) return [i, x];`}
    }
  }`;
  return compile(text, () => text);
}

const viewOf = (bytes: Uint8Array, offset: number) =>
  new DataView(bytes.buffer, bytes.byteOffset + offset, bytes.length - offset);

function describe({ slots }: Dtype): string {
  if (slots[0].path === '') return 'plain numbers';
  const paths = slots.slice(0, 8).map(({ path }) => path.slice(1));
  return `records of ${paths.join(', ')}${slots.length > paths.length ? ', ...' : ''}`;
}

/** Turns a file's elements into those of another type, number by number. Fields are matched by name. */
export class Conversion {
  /** Whether the bytes need no change but, at most, a reversal in groups of `#swap`. */
  readonly isInPlace: boolean;
  readonly #swap: number;
  readonly #pairs: (readonly [from: Slot, to: Slot])[];

  constructor(
    private readonly from: Dtype,
    private readonly to: Dtype,
  ) {
    const byPath = new Map(from.slots.map((slot) => [slot.path, slot]));
    if (from.slots.length !== to.slots.length || !to.slots.every(({ path }) => byPath.has(path))) {
      throw new TypeError(`it holds ${describe(from)}, but the type asked for has ${describe(to)}`);
    }
    this.#pairs = to.slots.map((slot) => [byPath.get(slot.path) as Slot, slot]);
    const liesAlike =
      from.extent === to.extent && this.#pairs.every(([a, b]) => a.code === b.code && a.offset === b.offset);
    const swaps = new Set(
      this.#pairs.map(([a, b]) => (a.isLittleEndian === b.isLittleEndian ? 1 : typeIn(a).size)),
    );
    [this.#swap] = swaps;
    this.isInPlace = liesAlike && swaps.size === 1;
  }

  /** Converts elements where they are, if `isInPlace`. */
  runInPlace(bytes: Uint8Array): void {
    if (this.#swap === 1) return;
    Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)[`swap${8 * this.#swap}` as 'swap16']();
  }

  /** Converts the elements in `source`, of which the first is the file's element `start`. */
  run(source: Uint8Array, target: Uint8Array, start: number): void {
    const count = source.length / this.from.extent;
    for (const [from, to] of this.#pairs) {
      const loop = loopFor(from, this.from.extent, to, this.to.extent);
      const lost = loop(viewOf(source, from.offset), viewOf(target, to.offset), count, fromHalf);
      if (!lost) continue;
      throw new RangeError(
        `its element ${start + lost[0]}${to.path} is ${lost[1]}, which ${typeIn(to).name} does not hold exactly`,
      );
    }
  }
}
