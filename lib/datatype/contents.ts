import type { DarrayArguments, SubarrayArguments } from './axes.js';
import type { Datatype } from './datatype.js';

/** One block of a struct. */
export interface StructMember {
  readonly type: Datatype;
  /** By default, 1. */
  readonly count?: number;
  readonly byteOffset: number;
}

type List = readonly number[];

/** The name and arguments of a builder that is called on a type. */
export type BuilderCall =
  | { combiner: 'dup' }
  | { combiner: 'contiguous'; count: number }
  | { combiner: 'vector'; count: number; blockLength: number; stride: number }
  | { combiner: 'hvector'; count: number; blockLength: number; byteStride: number }
  | { combiner: 'indexed'; blockLengths: List; displacements: List }
  | { combiner: 'hindexed'; blockLengths: List; byteDisplacements: List }
  | { combiner: 'indexedBlock'; blockLength: number; displacements: List }
  | { combiner: 'hindexedBlock'; blockLength: number; byteDisplacements: List }
  | ({ combiner: 'subarray' } & SubarrayArguments)
  | ({ combiner: 'darray' } & DarrayArguments)
  | { combiner: 'resized'; lb: number; extent: number };

/** The builder that made a type, with its arguments. */
export type Contents = Readonly<
  | { combiner: 'named' }
  | (BuilderCall & { type: Datatype })
  | { combiner: 'struct'; members: readonly Required<StructMember>[] }
  | {
      combiner: 'record';
      fields: Readonly<Record<string, Datatype>>;
      byteOffsets: Readonly<Record<string, number>>;
    }
>;

/** What is true of a type. */
export interface DatatypeFlags {
  /** It is one of `types`. */
  predefined: boolean;
  /** It is one number. */
  basic: boolean;
  /** It holds at least one byte. */
  data: boolean;
  /** A builder made it. */
  derived: boolean;
  committed: boolean;
  /** The data of one element are adjacent and in order. */
  contiguous: boolean;
  /** So are the data of any number of elements. */
  noGaps: boolean;
  /** One element names some byte twice, so nothing can be received into it. */
  overlap: boolean;
  /** Its bounds were set by `resized`, `subarray` or `darray`, here or further in. */
  userLb: boolean;
  userUb: boolean;
  /** It is made of one predefined type, as a window's accumulate needs. */
  oneSided: boolean;
  /** JavaScript has no such number. */
  unavailable: boolean;
  freed: boolean;
}
