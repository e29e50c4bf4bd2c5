/** The fields of `Frame` in native/frame.h, in its order. */
export enum Slot {
  kind,
  mode,
  request,
  comm,
  peer,
  tag,
  sendCount,
  sendType,
  recvCount,
  recvType,
  recvPeer,
  recvTag,
  op,
  inPlace,
  byteOffset,
  sendAddress,
  recvAddress,
  sendCounts,
  sendStarts,
  recvCounts,
  recvStarts,
  window,
  targetOffset,
  targetCount,
  targetType,
  result,
  statusSource,
  statusTag,
  statusBytes,
  statusError,
}

/** The slot names, as the addon reports its own. */
export const SLOT_NAMES: string[] = Object.keys(Slot).filter((key) => Number.isNaN(Number(key)));

/** Numbers for and from hot calls: C++ reads one here far faster than it reads an argument. */
export const frame = new Float64Array(new ArrayBuffer(8 * SLOT_NAMES.length));

/** Memory as MPI sees it: `count` elements of a datatype, from the start of `view`. */
export interface Memory {
  readonly view: ArrayBufferView;
  /** Where `view` starts, which saves C++ from asking V8; 0 when that is not known. */
  readonly address: number;
  readonly count: number;
  readonly typeId: number;
}

/** The source of the message that was last received or probed. */
export const statusSource = (): number => frame[Slot.statusSource] | 0;
/** Its tag. */
export const statusTag = (): number => frame[Slot.statusTag] | 0;
/** Its size in bytes; -1 for a cancelled receive. */
export const statusBytes = (): number => frame[Slot.statusBytes];
