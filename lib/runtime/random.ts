import { checkInteger, invalid } from './arguments.js';

const MASK64 = (1n << 64n) - 1n;
const GOLDEN_RATIO = 0x9e3779b97f4a7c15n;

/** SplitMix64's finalizer: a one-to-one mix of 64 bits. */
function mix(value: bigint): bigint {
  let z = (value + GOLDEN_RATIO) & MASK64;
  z = ((z ^ (z >> 30n)) * 0xbf58476d1ce4e5b9n) & MASK64;
  z = ((z ^ (z >> 27n)) * 0x94d049bb133111ebn) & MASK64;
  return z ^ (z >> 31n);
}

function checkSeed(value: unknown, name: string): bigint {
  if (typeof value === 'bigint') return value & MASK64;
  return BigInt(checkInteger(value, name, Number.MIN_SAFE_INTEGER)) & MASK64;
}

const rotate = (x: number, by: number): number => (x << by) | (x >>> (32 - by));

/** A stream of pseudo-random numbers (xoshiro128**). Not for cryptography. No method is collective. */
export class Random {
  private readonly words = new Int32Array(4);
  private spareNormal = Number.NaN;

  /** @internal */
  constructor(seed: bigint, stream: bigint) {
    // Three Feistel rounds: every pair gets its own state, and each half depends on both.
    const first = stream ^ mix(seed);
    const low = seed ^ mix(first);
    const high = first ^ mix(low);
    this.words.set([low, low >> 32n, high, high >> 32n].map((word) => Number(BigInt.asIntN(32, word))));
    // The generator never leaves the state of all zeros.
    if (low === 0n && high === 0n) this.words[0] = 1;
  }

  private next32(): number {
    const s = this.words;
    const result = Math.imul(rotate(Math.imul(s[1], 5), 7), 9);
    const shifted = s[1] << 9;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = rotate(s[3], 11);
    return result;
  }

  /** A number from 0 up to, but not including, 1, with 53 random bits. */
  uniform(): number {
    return ((this.next32() >>> 5) * 2 ** 26 + (this.next32() >>> 6)) / 2 ** 53;
  }

  /** A number from the normal distribution with mean 0 and standard deviation 1. */
  normal(): number {
    const spare = this.spareNormal;
    if (!Number.isNaN(spare)) {
      this.spareNormal = Number.NaN;
      return spare;
    }
    for (;;) {
      const x = 2 * this.uniform() - 1;
      const y = 2 * this.uniform() - 1;
      const square = x * x + y * y;
      if (square >= 1 || square === 0) continue;
      const scale = Math.sqrt((-2 * Math.log(square)) / square);
      this.spareNormal = y * scale;
      return x * scale;
    }
  }

  /** Fills a float array with numbers from 0 up to 1, or an integer array with random bits. Returns it. */
  fill<A extends NodeJS.TypedArray>(buf: A): A {
    if (buf instanceof Float64Array) {
      for (let i = 0; i < buf.length; i++) buf[i] = this.uniform();
    } else if (buf instanceof Float32Array) {
      // Rounding 53 bits could give 1.
      for (let i = 0; i < buf.length; i++) buf[i] = (this.next32() >>> 8) / 2 ** 24;
    } else if (ArrayBuffer.isView(buf) && /(Int|Uint)\d/.test(buf[Symbol.toStringTag])) {
      // The array's own properties could claim other memory.
      const real = (key: string): never => Reflect.get(Uint8Array.prototype, key, buf) as never;
      this.fillBits(new DataView(real('buffer'), real('byteOffset'), real('byteLength')));
    } else {
      throw invalid('buf', 'a Float64Array, a Float32Array or an integer typed array', buf);
    }
    return buf;
  }

  private fillBits(bytes: DataView): void {
    const { byteLength } = bytes;
    let at = 0;
    for (; at + 4 <= byteLength; at += 4) bytes.setInt32(at, this.next32(), true);
    for (; at < byteLength; at++) bytes.setInt8(at, this.next32() >> 24);
  }
}

/**
 * Random numbers that depend only on `seed` and `stream`. Give each rank its own stream, or each piece of
 * work, so that results do not depend on the number of ranks. Works before `init()`. Not collective.
 */
export function random(seed: number | bigint, stream: number | bigint = 0): Random {
  return new Random(checkSeed(seed, 'seed'), checkSeed(stream, 'stream'));
}
