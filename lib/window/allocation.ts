// The collective steps that make each kind of window.
import { memory } from '../binding/memory.js';
import { windows } from '../binding/windows.js';
import { agree } from '../comm/agree.js';
import { basicTypes } from '../datatype/basic.js';
import { RecordArray } from '../datatype/record/record-array.js';
import { type Region, regionOf, writableRegionOf } from '../datatype/region.js';
import { invalid } from '../runtime/arguments.js';
import { releaseContextId, reserveContextId } from '../runtime/context-ids.js';
import { MpiError } from '../runtime/errors.js';
import { checkInfo, type Info, type InfoOption, withInfo } from '../runtime/info.js';
import { checkOptions } from '../runtime/options.js';
import { Community } from './community.js';
import { DynamicExposure } from './dynamic.js';
import {
  checkElementType,
  checkLength,
  type Elements,
  type ElementType,
  elementsIn,
  signatureOf,
} from './elements.js';
import { Exposure } from './exposure.js';
import { preferHugePages } from './huge-pages.js';
import { Registry, TABLE_BYTES } from './registry.js';

/** How a window was made. */
export type Flavor = 'allocate' | 'shared' | 'create' | 'dynamic';

/** A new window. */
export interface Allocation {
  readonly exposure: Exposure;
  readonly flavor: Flavor;
  readonly type: ElementType;
  /** Every rank's length in elements. */
  readonly lengths: Float64Array;
  readonly local: Elements;
  /** The address of `local`. */
  readonly base: bigint;
  readonly info: Info;
}

/** MPICH 4.0 returns wrong data unless each rank's size is a multiple of 16, and odd sizes misalign every MPI. */
const padded = (bytes: number): number => Math.ceil(bytes / 64) * 64;

/** What a rank has asked for: `source` is the caller's own array, if it gave one. */
interface Request {
  type: ElementType;
  length: number;
  source?: Region;
}

/** Collective. Checks a request on every rank. */
function convene(comm: unknown, flavor: Flavor, options: InfoOption | undefined, check: () => Request) {
  const community = Community.of(comm);
  const { wish, lengths } = community.convene(community.windows, () => {
    const info = checkInfo(checkOptions(options, 'info').info);
    const { type, length, source } = check();
    return { type, length, source, info, signature: `a window (${flavor}) of ${signatureOf(type)}` };
  });
  const { type, length, source, info } = wish;
  const finish = (exposure: Exposure, base: bigint, local: Elements): Allocation => ({
    exposure,
    flavor,
    type,
    lengths,
    local,
    base,
    info,
  });
  return { type, length, source, info, community, lengths, finish };
}

/** Collective. Makes an MPI window, and returns its id. */
function open(community: Community, info: Info, make: (comm: number, info: number) => number): number {
  let reserved = false;
  try {
    agree(community.comm, () => {
      reserveContextId();
      reserved = true;
    });
    return withInfo(info, (id) => make(community.comm.context.id, id));
  } catch (error) {
    if (reserved) releaseContextId();
    throw error;
  }
}

function openOver(
  community: Community,
  info: Info,
  region: Region,
  byteLength: number,
  unit: number,
): [Exposure, bigint] {
  const id = open(community, info, (comm, hints) =>
    windows.winCreate(comm, hints, byteLength, unit, region.view),
  );
  const exposure = new Exposure(id, community);
  exposure.attached.set(0, region);
  return [exposure, memory.pointerTo(region.view)];
}

function privateMemory(bytes: number): Region {
  try {
    return regionOf(basicTypes.float64.array(bytes / 8), 'the window');
  } catch (cause) {
    throw new MpiError('MPI_ERR_NO_MEM', `There is no memory for a window of ${bytes} bytes`, { cause });
  }
}

/** The error for a shared window that /dev/shm cannot hold. */
export class NoSharedRoom extends MpiError {
  constructor() {
    super('MPI_ERR_NO_MEM', '/dev/shm is too small for this shared window. In Docker, raise --shm-size');
  }
}

/** Collective. A zeroed window in memory that the library owns. */
export function allocate(
  comm: unknown,
  flavor: 'allocate' | 'shared',
  type: unknown,
  length: unknown,
  options?: InfoOption,
): Allocation {
  const made = convene(comm, flavor, options, () => {
    const checked = checkElementType(type);
    return { type: checked, length: checkLength(length, checked) };
  });
  const { community, info, lengths } = made;
  const unit = made.type.extent || 1;
  const bytes = made.length * made.type.extent;
  // MPICH 4.0 would accept this.
  if (flavor === 'shared' && !community.isOneHost) {
    throw new MpiError(
      'MPI_ERR_RMA_SHARED',
      'A shared window needs all ranks on one host: use comm.splitShared()',
    );
  }
  let exposure: Exposure;
  let base: bigint;
  if (community.hasSharedRoom(lengths, unit)) {
    const call = flavor === 'shared' ? 'winAllocateShared' : 'winAllocate';
    const id = open(community, info, (comm, hints) => windows[call](comm, hints, padded(bytes), unit));
    exposure = new Exposure(id, community);
    base = windows.winBase(exposure.id);
    preferHugePages(base, bytes);
    if (bytes > 0) memory.zeroMemory(base, bytes);
  } else if (flavor === 'shared') {
    throw new NoSharedRoom();
  } else {
    const backing = agree(community.comm, () => privateMemory(padded(bytes)));
    [exposure, base] = openOver(community, info, backing, padded(bytes), unit);
  }
  community.comm.barrier();
  return made.finish(exposure, base, elementsIn(made.type, exposure.loans.lend(base, bytes), 0, made.length));
}

/** Collective. A window over the caller's array. */
export function create(comm: unknown, array: unknown, options?: InfoOption): Allocation {
  const made = convene(comm, 'create', options, () => {
    const region = elementsRegion(array);
    return { type: region.type as ElementType, length: region.count, source: region };
  });
  const { extent } = made.type;
  const [exposure, base] = openOver(
    made.community,
    made.info,
    made.source as Region,
    made.length * extent,
    extent || 1,
  );
  return made.finish(exposure, base, array as Elements);
}

/** Checks an array that a window will expose. */
export function elementsRegion(array: unknown): Region {
  const region = writableRegionOf(array, 'array');
  if (!(ArrayBuffer.isView(array) || array instanceof RecordArray))
    throw invalid('array', 'a typed array or a RecordArray', array);
  return region;
}

/** A dynamic window's tables go to /dev/shm only if that has room for so many times their size. */
const ROOM_FOR_TABLES = 32;

/** Collective. On one host, MPI reaches memory of its own ten times as fast as the caller's. */
function openRegistry(community: Community): Registry {
  const { rank, size } = community.comm;
  const unit = Float64Array.BYTES_PER_ELEMENT;
  if (
    community.isOneHost &&
    community.hasSharedRoom(new Float64Array(size).fill(ROOM_FOR_TABLES), TABLE_BYTES)
  ) {
    const id = open(community, {}, (comm, hints) => windows.winAllocate(comm, hints, TABLE_BYTES, unit));
    // Opening the window itself makes every rank wait for this.
    memory.zeroMemory(windows.winBase(id), TABLE_BYTES);
    return new Registry(id, rank);
  }
  // The system supplies only the pages that are used.
  const table = new Float64Array(TABLE_BYTES / unit);
  return new Registry(
    open(community, {}, (comm, hints) => windows.winCreate(comm, hints, TABLE_BYTES, unit, table)),
    rank,
    table,
  );
}

/** Collective. A window with no memory yet. */
export function createDynamic(comm: unknown, options?: InfoOption): Allocation {
  const made = convene(comm, 'dynamic', options, () => ({ type: basicTypes.byte as ElementType, length: 0 }));
  const { community } = made;
  const registry = openRegistry(community);
  let exposure: Exposure;
  try {
    const id = open(community, made.info, (id, hints) => windows.winCreateDynamic(id, hints));
    exposure = new DynamicExposure(id, community, registry);
  } catch (error) {
    registry.free();
    throw error;
  }
  return made.finish(exposure, 0n, new Uint8Array(0));
}
