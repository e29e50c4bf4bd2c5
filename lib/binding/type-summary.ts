// What a native datatype id stands for, asked of MPI itself so that it holds for every way of making a type.
import { datatypes, type Envelope, PREDEFINED_TYPES } from './datatypes.js';

/** Adjacent numbers of one type, and how many bytes they take. */
export type Run = readonly [name: string, bytes: number];

/** A datatype without its offsets. */
export interface TypeSummary {
  readonly size: number;
  /** Its numbers are these runs, over and over. None stand for raw bytes, or for too many runs to list. */
  readonly runs: readonly Run[];
}

const MOST_RUNS = 64;

/** The predefined types that are made of others. */
const PARTS: Record<string, readonly string[]> = {
  address: ['int64'],
  complex64: ['float32'],
  complex128: ['float64'],
  float64Int: ['float64', 'int32'],
  float32Int: ['float32', 'int32'],
  int16Int: ['int16', 'int32'],
  int32Int: ['int32'],
  int64Int: ['int64', 'int32'],
};

const summaries = new Map<number, TypeSummary>();

function runsOfStruct({ types, integers }: Envelope): Run[] {
  const joined: Run[] = [];
  for (const [i, type] of types.entries()) {
    const bytes = type.size * integers[i + 1];
    if (bytes === 0) continue;
    const runs = runsOf(type);
    if (runs.length === 0) return [];
    for (let left = bytes, at = 0; left > 0; at++) {
      const [name, length] = runs.length === 1 ? [runs[0][0], left] : runs[at % runs.length];
      const earlier = joined.at(-1)?.[0] === name ? (joined.pop() as Run)[1] : 0;
      if (joined.push([name, earlier + length]) > MOST_RUNS) return [];
      left -= length;
    }
  }
  return joined;
}

function runsOf(envelope: Envelope): Run[] {
  if (envelope.combiner === 'struct') return runsOfStruct(envelope);
  if (envelope.types.length > 0) return runsOf(envelope.types[0]);
  const name: string = PREDEFINED_TYPES[envelope.id] ?? 'byte';
  return name === 'byte' ? [] : (PARTS[name] ?? [name]).map((part) => [part, Number(/\d+/.exec(part)) / 8]);
}

/** Summarizes a live type. The answer is kept until `forgetType`. */
export function summarizeType(id: number): TypeSummary {
  let summary = summaries.get(id);
  if (summary === undefined) {
    const envelope = datatypes.typeDecode(datatypes.typeToFortran(id)) as Envelope;
    summary = { size: envelope.size, runs: runsOf(envelope) };
    summaries.set(id, summary);
  }
  return summary;
}

/** Call when an id has been given to a new type. */
export function forgetType(id: number): void {
  summaries.delete(id);
}
