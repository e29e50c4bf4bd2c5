// Moves rectangles between an array here and memory that a worker has attached, in pieces.
import { type BasicType, basicTypeOf } from '../../datatype/basic.js';
import type { Datatype } from '../../datatype/datatype.js';
import { copy } from '../../datatype/pack.js';
import { kindOf, type TypedArray } from '../../datatype/typed-array.js';
import type { AttachedRegion } from '../../window/target.js';
import type { Window } from '../../window/window.js';
import { newArray, reduceInto } from './arrays.js';
import type { Course } from './course.js';
import { areaOf, intersect, piecesOf, type Reduction, type TileRange } from './range.js';

/** A row-major array, and the range of the matrix that it holds. */
export interface Local {
  readonly data: TypedArray;
  readonly range: TileRange;
}

/** Writes or reads adjacent elements of a worker's array, with the worker's help. */
export type Courier = (call: 'put' | 'get', elements: TypedArray, offset: number) => void;

/** The same on a worker. */
export interface Remote {
  readonly region: AttachedRegion;
  readonly courier?: Courier;
  readonly range: TileRange;
}

/** Moves in a millisecond or two, and fits the cache when it must be staged. */
const PIECE_BYTES = 2 ** 22;
/** A piece goes in several operations: MPICH 4.0 is nine times slower with one of its whole size. */
const STRAND_BYTES = 2 ** 19;
/** From here on a message is quicker: without RDMA, MPI acknowledges a one-sided transfer in small fragments. */
const WORTH_A_MESSAGE = 2 ** 18;

/** Calls `use` with where `piece` starts in an array of `range`, and its layout unless it is contiguous. */
function locate(
  type: BasicType,
  range: TileRange,
  piece: TileRange,
  use: (offset: number, layout?: Datatype) => void,
): void {
  const { rows, cols } = piece;
  const [above, left] = [(piece.rowStart - range.rowStart) * range.cols, piece.colStart - range.colStart];
  if (rows === 1 || cols === range.cols) {
    use(above + left);
    return;
  }
  const layout = type.subarray([rows, range.cols], [rows, cols], [0, left]);
  try {
    use(above, layout);
  } finally {
    layout.free();
  }
}

/** Has `move` read or fill each piece of `part` as a contiguous array. Some MPIs send each row on its own. */
function* inPieces(
  { data, range }: Local,
  part: TileRange,
  fills: boolean,
  move: (elements: TypedArray, piece: TileRange, type: BasicType) => void,
): Course {
  const type = basicTypeOf(data);
  let staging: TypedArray | undefined;
  for (const piece of piecesOf(part, PIECE_BYTES / type.size)) {
    const length = areaOf(piece);
    locate(type, range, piece, (offset, layout) => {
      if (layout === undefined) return move(data.subarray(offset, offset + length), piece, type);
      staging ??= newArray(kindOf(data) as string, length);
      const [span, elements] = [
        layout.over(data.subarray(offset), { count: 1 }),
        staging.subarray(0, length),
      ];
      if (!fills) copy(span, elements);
      move(elements, piece, type);
      if (fills) copy(elements, span);
    });
    yield;
  }
}

/** Copies what `from` and `to` have in common. */
export function* copyCommon(from: Local, to: Local): Course {
  const part = intersect(from.range, to.range);
  if (part === undefined) return;
  yield* inPieces(to, part, true, (elements, piece, type) =>
    locate(type, from.range, piece, (offset, layout) =>
      copy(
        layout?.over(from.data.subarray(offset), { count: 1 }) ??
          from.data.subarray(offset, offset + elements.length),
        elements,
      ),
    ),
  );
}

function access(window: Window<Uint8Array>, call: 'put' | 'get', { region, range, courier }: Remote) {
  const rank = region.rank as number;
  return (elements: TypedArray, piece: TileRange, type: BasicType): void => {
    if (
      courier &&
      elements.byteLength >= WORTH_A_MESSAGE &&
      (piece.rows === 1 || piece.cols === range.cols)
    ) {
      locate(type, range, piece, (offset) => courier(call, elements, offset));
      return;
    }
    const issue = (): void => {
      let at = 0;
      for (const strand of piecesOf(piece, STRAND_BYTES / type.size)) {
        const buf = elements.subarray(at, at + areaOf(strand));
        locate(type, range, strand, (offset, targetType) =>
          window[call](buf, rank, offset, { region, targetType }),
        );
        at += buf.length;
      }
    };
    window.withLock(rank, issue, { shared: true });
  };
}

/** Writes all of `to`, which lies within `from`. */
export function* put(window: Window<Uint8Array>, from: Local, to: Remote): Course {
  yield* inPieces(from, to.range, false, access(window, 'put', to));
}

/** Fills `to` from `sources`, which tile it, or else each cover it and are combined by `op`, in order. */
export function* assemble(
  window: Window<Uint8Array>,
  to: Local,
  sources: readonly Remote[],
  op?: Reduction,
): Course {
  let operand: TypedArray | undefined;
  for (const [nth, source] of sources.entries()) {
    const part = intersect(to.range, source.range);
    if (part === undefined) continue;
    const get = access(window, 'get', source);
    if (op === undefined || nth === 0) {
      yield* inPieces(to, part, true, get);
      continue;
    }
    // The part is all of `to`, so the pieces lie in it.
    yield* inPieces(to, part, true, (elements, piece, type) => {
      operand ??= newArray(kindOf(elements) as string, elements.length);
      const fetched = operand.subarray(0, elements.length);
      get(fetched, piece, type);
      reduceInto(op, elements, fetched);
    });
  }
}
