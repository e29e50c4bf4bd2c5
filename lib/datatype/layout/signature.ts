// A layout's sequence of number types, as a polynomial hash: it takes no longer for a billion repeats than for a few.
import { type Layout, perLayout } from './layout.js';

type Signature = readonly [hash: bigint, shift: bigint];

const PRIME = 2n ** 61n - 1n;
const BASE = 0x1f3d5b79a2c4e681n;
const NOTHING: Signature = [0n, 1n];

const join = (a: Signature, b: Signature): Signature => [(a[0] * b[1] + b[0]) % PRIME, (a[1] * b[1]) % PRIME];

function times(signature: Signature, count: number): Signature {
  if (count === 0) return NOTHING;
  const half = times(join(signature, signature), Math.floor(count / 2));
  return count % 2 === 0 ? half : join(half, signature);
}

const signatureOf: (layout: Layout) => Signature = perLayout((layout): Signature => {
  if (layout.kind === 'repeat') return times(signatureOf(layout.child), layout.count);
  if (layout.kind === 'sequence') return layout.children.map(signatureOf).reduce(join, NOTHING);
  const { kind, size } = layout.type;
  return times([BigInt(16 * kind.charCodeAt(0) + size), BASE], layout.numbers);
});

/** Whether the two hold the same types of number in the same order. */
export function sameSignature(a: Layout, b: Layout): boolean {
  if (a === b) return true;
  if (a.kind === 'repeat' && b.kind === 'repeat' && a.count === b.count)
    return sameSignature(a.child, b.child);
  if (a.kind === 'run' && b.kind === 'run' && a.type === b.type) return a.size === b.size;
  return a.size === b.size && signatureOf(a)[0] === signatureOf(b)[0];
}

/** Whether copies of `a` and copies of `b` hold the same numbers whenever they are as many bytes. */
export function repeatAlike(a: Layout, b: Layout): boolean {
  if (a === b) return true;
  // Two words are powers of one word exactly if they commute.
  const [first, second] = [signatureOf(a), signatureOf(b)];
  return join(first, second)[0] === join(second, first)[0];
}
