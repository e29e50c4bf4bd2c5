// Checks the buffers that calls are given, and remembers those in steady use.
import { INT_MAX } from '../binding/constants.js';
import { environment } from '../binding/environment.js';
import { invalid } from '../runtime/arguments.js';
import { Phase, state } from '../runtime/state.js';
import { Region } from './array-region.js';
import { basicTypeOf } from './basic.js';
import { overlapsItself } from './layout/overlap.js';
import { PlacedRegion } from './placed-region.js';
import { Placed } from './span.js';
import { lengthOf, stableBufferOf, type TypedArray } from './typed-array.js';

export { type MpiBuffer, Region } from './array-region.js';
export { arrayRegion, temporaryRegion } from './placed-region.js';

function placedRegionOf(buf: unknown, name: string): Region {
  const placement = Placed.placementOf(buf);
  if (placement === undefined) throw invalid(name, 'a typed array, a RecordArray or a Span', buf);
  const { memory, type, region } = placement;
  // The memory was checked when the buffer was made, and can only have been detached since.
  if (lengthOf(memory) === 0) stableBufferOf(memory, name);
  type.usable();
  if (region !== undefined)
    return region.address === 0 && state.phase === Phase.running ? locate(region) : region;
  placement.region = new PlacedRegion(buf as Placed);
  return placement.region;
}

/** Arrays that have passed their checks. All that can change about one is that it gets detached. */
const remembered = new WeakMap<object, Region>();
// V8 keeps the room of keys that have died, and a look-up in a sparse table takes two thirds of the time.
for (let i = 0; i < 1000; i++) remembered.set({}, undefined as never);
/** Remembering costs more than checking, so only a sample is: an array in steady use soon gets its turn. */
const REMEMBER_EVERY = 13;
/** A remembered array outlives young collections, which costs a large one more than its checks do. */
const REMEMBERED_BYTES = 2 ** 16;
let untilRemembered = REMEMBER_EVERY;

/** Checks a buffer that MPI will read. `name` is the argument's, for errors. */
export function regionOf(buf: unknown, name: string): Region {
  const known = remembered.get(buf as object);
  return known !== undefined && (known.witness as Uint8Array).length !== 0 ? known : freshRegionOf(buf, name);
}

function freshRegionOf(buf: unknown, name: string): Region {
  const region = checkArray(buf, name);
  const isShort = region.count > 0 && region.size <= REMEMBERED_BYTES;
  if (region.view === buf && isShort && state.phase === Phase.running && --untilRemembered === 0) {
    untilRemembered = REMEMBER_EVERY;
    remembered.set(region.view, locate(region));
  }
  return region;
}

/** Notes where a region's memory is, for one that many calls will use. */
export function locate(region: Region): Region {
  region.address = environment.addressOf(region.view);
  if (region.source === region.view && region.count > 0) {
    region.witness = new Uint8Array(region.buffer, 0, 1);
    region.isPlain = region.count <= INT_MAX;
  }
  return region;
}

function checkArray(buf: unknown, name: string): Region {
  const type = basicTypeOf(buf);
  if (type === undefined) return placedRegionOf(buf, name);
  const view = buf as TypedArray;
  return new Region(view, lengthOf(view), type, stableBufferOf(view, name));
}

/** Checks a buffer that MPI will write. */
export function writableRegionOf(buf: unknown, name: string): Region {
  const region = regionOf(buf, name);
  if (region.view !== buf) assertNoOverlap(region, name);
  return region;
}

function assertNoOverlap({ count, type, layout }: Region, name: string): void {
  if (!overlapsItself(layout)) return;
  throw new TypeError(
    `Expected elements that do not overlap for ${name}, which is written to, but received ${count} × ${type.name}, which names some bytes twice`,
  );
}

/** Stands in for the buffer that a call ignores on this rank. */
export const NO_REGION: Region = regionOf(new Uint8Array(0), 'nothing');
