// `save` and `load`. Each rank moves whole ranges of the file, a piece at a time.
import type { StoredType } from '../file/npy/dtype.js';
import { NpyReader } from '../file/npy/reader.js';
import { writeNpy } from '../file/npy/writer.js';
import { checkElementType, type Elements, type ElementType, typeName } from './elements.js';
import { IndexList } from './exchange/indexed.js';
import type { ExchangePlan } from './exchange/plan.js';
import { realignPlan } from './exchange/realign.js';
import { stridesOf } from './grid/box.js';
import { readTurned } from './grid/fortran.js';
import { Region } from './layout/region.js';
import { type Layout, Store } from './store.js';
import type { Team } from './team.js';
import { borrow, discard } from './temporary.js';

const PIECE_BYTES = 2 ** 22;

const roomForPiece = ({ type, length }: Store) =>
  borrow(type, Math.min(Math.ceil(PIECE_BYTES / type.extent), length));

const bytesIn = (elements: Elements) =>
  new Uint8Array(elements.buffer, elements.byteOffset, elements.byteLength);

/** This rank's part of one round: `elements`, which the file holds from `start` on. */
interface Piece {
  readonly start: number;
  readonly elements: Elements;
  /** Brings them from the store, unless they are its own memory. */
  readonly plan?: ExchangePlan;
}

/** The flat C-order indices of `count` elements that a file in Fortran order holds from `start` on. */
function indicesInC(shape: readonly number[], start: number, count: number): Float64Array {
  const strides = stridesOf(shape);
  const indices = new Float64Array(count);
  for (let nth = 0; nth < count; ) {
    let index = 0;
    for (let axis = 0, rest = start + nth; axis < shape.length; rest = Math.floor(rest / shape[axis++])) {
      index += (rest % shape[axis]) * strides[axis];
    }
    const end = Math.min(count, nth + shape[0] - ((start + nth) % shape[0]));
    for (; nth < end; index += strides[0]) indices[nth++] = index;
  }
  return indices;
}

/** Cuts a file into pieces, so that no rank holds more than one besides its share. Collective. */
function* piecesOf(store: Store, room: Elements, fortranShape?: readonly number[]): Generator<Piece> {
  const { team, type, length, storage, array } = store;
  const step = Math.ceil(PIECE_BYTES / type.extent);
  const own = store.region();
  const buffered = (count: number) => room.subarray(0, count);
  const planInto = (frame: Region, start: number) =>
    realignPlan(
      team,
      { region: store.region(start, frame.length), storage },
      { region: frame, storage: frame.packed() },
    );

  if (own.partition.isContiguous && !fortranShape) {
    for (let nth = 0; nth < own.count; nth += step) {
      const [start, count] = [own.indexOf(nth), Math.min(step, own.count - nth)];
      const offset = storage.offsetOf(team.rank, nth);
      if (storage.adjacentFrom(team.rank, nth) >= count) {
        yield { start, elements: array.subarray(offset, offset + count) };
      } else yield { start, elements: buffered(count), plan: planInto(store.region(start, count), start) };
    }
    return;
  }
  for (let first = 0; first < length; first += step * team.size) {
    const frame = Region.block(Math.min(step * team.size, length - first), team);
    const start = first + frame.indexOf(0);
    const plan = fortranShape
      ? new IndexList(team, indicesInC(fortranShape, start, frame.count), store.layout).plan()
      : planInto(frame, first);
    yield { start, elements: buffered(frame.count), plan };
  }
}

/** The collective call that writes a store to a `.npy` file. */
export function save(store: Store, path: unknown): void {
  const { team, type } = store;
  team.prepare('save', () => store.claim());
  team.meet();
  writeNpy(team.comm, path, type as StoredType, store.layout.shape ?? [store.length], (write) => {
    const room = roomForPiece(store);
    for (const { start, elements, plan } of piecesOf(store, room)) {
      plan?.run(type, store.array, elements);
      team.attempt(() => write(start, bytesIn(elements)));
    }
    discard(room);
    team.meet();
  });
}

/** The collective call that reads a `.npy` file into a new store. `layoutFor` checks the other options. */
export function load<Options extends { type?: unknown }>(
  team: Team,
  path: unknown,
  checkSettings: () => Options,
  layoutFor: (shape: readonly number[], options: Options) => Layout,
): Store {
  const { settings, wanted } = team.prepare('load', () => {
    const settings = { ...checkSettings() };
    const wanted = settings.type === undefined ? undefined : checkElementType(settings.type);
    team.expectAlike(wanted ? typeName(wanted) : '');
    return { settings, wanted };
  });
  team.meet();
  return NpyReader.with(team.comm, path, wanted as StoredType | undefined, (reader) => {
    const { shape, isFortranOrder } = reader.header;
    const type = reader.type as ElementType;
    const layout = team.agreeOn(() => reader.explain(() => layoutFor(shape, settings)));
    return new Store(team, type, layout, true).initialized((store) => {
      const read = (start: number, into: Elements) => team.attempt(() => reader.read(start, bytesIn(into)));
      const room = roomForPiece(store);
      const isTurned = isFortranOrder && shape.filter((extent) => extent > 1).length > 1;
      if (!(isTurned && readTurned(store, shape, room, read))) {
        for (const { start, elements, plan } of piecesOf(store, room, isTurned ? shape : undefined)) {
          read(start, elements);
          plan?.reversed().run(type, elements, store.array);
        }
      }
      discard(room);
      team.meet();
    });
  });
}
