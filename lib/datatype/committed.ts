// MPI's copies of derived types. Each is made from the layout alone and then given its bounds, because libraries
// disagree on the bounds of empty, unaligned and resized parts, and buffers are checked against ours.
import { INT_MAX } from '../binding/constants.js';
import { datatypes, predefinedTypeId } from '../binding/datatypes.js';
import { library } from '../runtime/library.js';
import { state } from '../runtime/state.js';
import { type Layout, perLayout, type Sequence } from './layout/layout.js';
import { extentOf, type Shape } from './layout/shape.js';

/** What a count too large for MPI's `int` is cut into. */
const CHUNK = 2 ** 30;

/** `length` adjacent elements of the MPI type `id`. */
type Block = readonly [length: number, id: number];

const BYTE = predefinedTypeId('byte');
const COMPLEX_IDS = [predefinedTypeId('complex64'), predefinedTypeId('complex128')];

/** The size of the largest number in `layout`; NaN if an offset or stride is no multiple of the numbers it leads to. */
function grainOf(layout: Layout): number {
  if (layout.kind === 'run') return layout.type.size;
  return layout.kind === 'repeat' ? grainAt(layout.stride, layout.child) : grainOfSequence(layout);
}

function grainAt(bytes: number, child: Layout): number {
  const grain = grainOf(child);
  return bytes % grain === 0 ? grain : Number.NaN;
}

const grainOfSequence = perLayout((layout): number => {
  const { id, size, children, offsets } = layout as Sequence;
  if (COMPLEX_IDS.includes(id as number)) return size;
  return children.reduce((grain, child, i) => Math.max(grain, grainAt(offsets[i], child)), 1);
});

/** Open MPI 5 can move the wrong data when numbers lie a fraction of their size apart, but not when they are bytes. */
function needsBytes(shape: Shape): boolean {
  if (extentOf(shape) % grainOf(shape.layout) === 0) return false;
  const { vendor, version } = library();
  return vendor === 'Open MPI' && Number.parseInt(version, 10) >= 5;
}

/** Makes the MPI types for one shape. */
class Builder {
  readonly made: number[] = [];
  /** Those of a sequence's children, which may be one layout many times over. */
  private blocks: Map<Layout, Block> | undefined;
  private readonly asBytes: boolean;

  constructor(asBytes: boolean) {
    this.asBytes = asBytes;
  }

  block(layout: Layout): Block {
    const block = this.blocks?.get(layout) ?? this.build(layout);
    this.blocks?.set(layout, block);
    return block;
  }

  /** One MPI type for a block. */
  whole([length, id]: Block): number {
    return length === 1 ? id : this.keep(datatypes.typeContiguous(length, id))[1];
  }

  private keep(id: number): Block {
    this.made.push(id);
    return [1, id];
  }

  private build(layout: Layout): Block {
    if (layout.size === 0) return [0, BYTE];
    if (layout.kind === 'repeat') return this.repeat(this.block(layout.child), layout.count, layout.stride);
    if (layout.kind === 'sequence') {
      if (layout.id !== undefined && !this.asBytes) return [1, layout.id];
      this.blocks ??= new Map();
      const blocks = layout.children.map((child) => this.block(child));
      return this.struct(layout.offsets, blocks);
    }
    const [id, size] = this.asBytes ? [BYTE, 1] : [layout.type.id, layout.type.size];
    const length = layout.size / size;
    return length <= INT_MAX ? [length, id] : this.inGroups((count) => [count, id], length, size, CHUNK);
  }

  private struct(offsets: readonly number[], blocks: readonly Block[]): Block {
    const lengths = Int32Array.from(blocks, (block) => block[0]);
    const ids = Int32Array.from(blocks, (block) => block[1]);
    return this.keep(datatypes.typeStruct(lengths, Float64Array.from(offsets), ids));
  }

  private repeat(block: Block, count: number, stride: number): Block {
    if (count === 1) return block;
    if (stride === -1) {
      // Open MPI reads a stride of -1 byte as "adjacent".
      const pair = this.struct([0, -1], [block, block]);
      return this.inGroups((copies) => (copies === 2 ? pair : block), count, stride, 2);
    }
    if (count > INT_MAX)
      return this.inGroups((copies) => this.repeat(block, copies, stride), count, stride, CHUNK);
    // Open MPI 4 multiplies the count by the block's length in an int.
    const [length, id] = count * block[0] > INT_MAX ? [1, this.whole(block)] : block;
    return this.keep(datatypes.typeHvector(count, length, stride, id));
  }

  private inGroups(part: (count: number) => Block, count: number, stride: number, group: number): Block {
    const rest = count % group;
    const groups = this.repeat(part(group), (count - rest) / group, group * stride);
    return rest === 0 ? groups : this.struct([0, (count - rest) * stride], [groups, part(rest)]);
  }
}

function commit(shape: Shape): number {
  const builder = new Builder(needsBytes(shape));
  try {
    return datatypes.typeCommitResized(builder.whole(builder.block(shape.layout)), shape.lb, extentOf(shape));
  } finally {
    for (const id of builder.made) datatypes.typeFree(id);
  }
}

/** By handle. The addon uses handles again, so the list is as long as the most that were live at once. */
const live: (Committed | undefined)[] = [];
let sinceSweep = 0;

/** Frees every copy, as MPICH 4 complains at exit of those that are left. */
export function releaseCommitted(): void {
  for (const copy of live) copy?.release();
}

/**
 * MPI's copy of one type, made on demand. Copies that lie unused are freed, so types that a program drops
 * without `free()` do not pile up. MPI keeps a freed type for the operations that are using it.
 */
export class Committed {
  private readonly shape: Shape;
  private handle = -1;
  private used = false;
  /** Whether other native code may hold the handle. */
  pinned = false;

  constructor(shape: Shape) {
    this.shape = shape;
  }

  /** The addon's handle. Pass it to MPI at once, and do not store it. */
  get id(): number {
    this.used = true;
    if (this.handle < 0) {
      // One call can name two types for each rank, and must not see two sweeps.
      if (++sinceSweep > 1024 + 4 * state.size) Committed.sweep();
      this.handle = commit(this.shape);
      live[this.handle] = this;
    }
    return this.handle;
  }

  release(): void {
    if (this.handle >= 0) {
      live[this.handle] = undefined;
      datatypes.typeFree(this.handle);
    }
    this.handle = -1;
    this.pinned = false;
  }

  private static sweep(): void {
    sinceSweep = 0;
    for (const copy of live) {
      if (copy === undefined) continue;
      if (!copy.used && !copy.pinned) copy.release();
      copy.used = false;
    }
  }
}
