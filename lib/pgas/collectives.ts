import type { Reduced } from '../comm/collectives/options.js';
import type { Communicator } from '../comm/communicator.js';
import { copy } from '../datatype/pack.js';
import { type MpiBuffer, regionOf } from '../datatype/region.js';
import { checkFunction, checkInteger, checkIntegers, invalid, outOfRange } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import { checkOptions } from '../runtime/options.js';
import type { MpiRequest } from '../runtime/request.js';
import { Entries } from './entries.js';
import { Space } from './space.js';
import { bufferOf, type PgasBuffer, type SymmetricArray } from './symmetric-array.js';
import { Outstanding, SyncToken } from './sync-token.js';

/** How many elements each rank has. By default, as many as the root's own buffer. */
export interface SizesOption {
  /** Read only on the root. A longer buffer is used from its start. */
  sizes?: ArrayLike<number>;
}

/** What the reductions take: a scalar, or an array to reduce element by element. */
export type Operand = number | bigint | PgasBuffer;

/** What a reduction of `X` returns. */
export type Total<X> = X extends SymmetricArray<infer A> ? A : Reduced<X>;

/** A rank's part in a scatter or gather. `total` is right on the root. */
interface Share {
  readonly share: MpiBuffer;
  readonly total: number;
  readonly counts: number[] | undefined;
}

/** In place of the size that all ranks have. */
const UNEVEN = -1;

// Tags on the private communicator.
const SHIFT = { sendTag: 0x3000, recvTag: 0x3000 };
const SWAP = { sendTag: 0x3001, recvTag: 0x3001 };

/** The first `count` elements of `buf`, the argument `name`. */
function front(buf: PgasBuffer | null, count: number, name: string): MpiBuffer {
  const region = regionOf(bufferOf(buf), name);
  if (region.count < count) throw outOfRange(`the length of ${name}`, `at least ${count}`, region.count);
  return (region.count === count ? region : region.slice(0, count)).source;
}

const lengthOf = (buf: PgasBuffer, name: string): number => regionOf(bufferOf(buf), name).count;

/** The calls of `Pgas` that involve several ranks, on those of the communicator. */
export abstract class PgasCollectives extends Handle {
  /** The communicator that the address space was made on. */
  readonly comm: Communicator;
  /** This rank's number. */
  readonly rank: number;
  /** The number of ranks. */
  readonly size: number;
  /** @internal */
  protected readonly space: Space;
  /** @internal */
  protected readonly collectives = new Outstanding();

  /** @internal */
  constructor(comm: Communicator) {
    super();
    this.comm = comm;
    this.rank = comm.rank;
    this.size = comm.size;
    this.#own = comm.internal();
    this.space = new Space(this.#own);
  }

  readonly #own: Communicator;
  /** Where this rank's size arrives in a scatter or gather. */
  readonly #ownSize = new Float64Array(1);
  #entries: Entries | undefined;

  /** The private communicator, for a blocking collective. @internal */
  protected get own(): Communicator {
    this.assertLive();
    return this.comm.internal();
  }

  /** The same, for a call that must not wait for the user's earlier collectives. */
  get #ownAtOnce(): Communicator {
    this.assertLive();
    this.comm.assertLive();
    return this.#own;
  }

  abstract synchronizeAll(): void;

  #track(request: MpiRequest<unknown>): SyncToken {
    return this.collectives.add(SyncToken.after([request]));
  }

  /** Sends `src` to `destRank` and receives into `dst` from `sourceRank`. Point-to-point: both make matching calls. */
  shift(dst: PgasBuffer, src: PgasBuffer, destRank: number, sourceRank: number): SyncToken {
    return this.#track(this.#ownAtOnce.isendrecv(bufferOf(src), destRank, bufferOf(dst), sourceRank, SHIFT));
  }

  /** Collective. Copies the root's `src` into every rank's `dst`. */
  broadcast(dst: PgasBuffer, src: PgasBuffer | null, root: number): SyncToken {
    const room = bufferOf(dst);
    const own = this.#ownAtOnce;
    if (this.space.checkRank(root, 'root') === this.rank && src !== dst) {
      const count = lengthOf(dst, 'dst');
      if (lengthOf(src as PgasBuffer, 'src') !== count)
        throw outOfRange('the length of src', `${count}`, lengthOf(src as PgasBuffer, 'src'));
      copy(bufferOf(src), room);
    }
    return this.#track(own.ibcast(room, { root }));
  }

  /** Collective. Sends block `i` of `src` to rank `i`, and receives each rank's block into `dst`. */
  allToAll(dst: PgasBuffer, src: PgasBuffer): SyncToken {
    return this.#track(this.#ownAtOnce.ialltoall(bufferOf(src), { out: bufferOf(dst) }));
  }

  /** Exchanges the contents of `buf` with `partner`. Point-to-point: only the two call it. */
  swap(buf: PgasBuffer, partner: number): void {
    const data = bufferOf(buf);
    const count = lengthOf(data, 'buf');
    if (this.space.checkRank(partner, 'partner') === this.rank) return;
    const status = this.#ownAtOnce.sendrecv(data, partner, data, partner, SWAP);
    if (status.count !== count)
      throw outOfRange('the length of buf', `${status.count}, as on rank ${partner},`, count);
  }

  /** This rank's part of `mine`, as the root sizes it. With uneven sizes, also each rank's as far as this one needs to know. */
  #shares(mine: PgasBuffer, root: number, options: SizesOption | undefined): Share {
    const { sizes } = checkOptions(options, 'sizes');
    const length = lengthOf(mine, 'mine');
    const isRoot = this.space.checkRank(root, 'root') === this.rank;
    const given = isRoot && sizes !== undefined ? checkIntegers(sizes, 'sizes', this.size) : undefined;
    const { own } = this;
    const cell = this.#ownSize;
    cell[0] = given === undefined ? length : UNEVEN;
    own.bcast(cell, { root });
    if (cell[0] !== UNEVEN)
      return { share: front(mine, cell[0], 'mine'), total: cell[0] * this.size, counts: undefined };
    own.scatter(given ? Float64Array.from(given) : null, cell, { root });
    const counts = given ?? new Array<number>(this.size).fill(cell[0]);
    return { share: front(mine, cell[0], 'mine'), total: counts.reduce((a, b) => a + b), counts };
  }

  /** Collective. Fills each rank's `mine` with its block of the root's `all`. */
  scatter(mine: PgasBuffer, root: number, all: PgasBuffer | null, options?: SizesOption): void {
    const { share, total, counts } = this.#shares(mine, root, options);
    const blocks = root === this.rank ? front(all, total, 'all') : null;
    if (counts === undefined) this.own.scatter(blocks, share, { root });
    else this.own.scatterv(blocks, share, { root, counts });
  }

  /** Collective. Joins every rank's `mine` in the root's `all`. */
  gather(all: PgasBuffer | null, root: number, mine: PgasBuffer, options?: SizesOption): void {
    const { share, total, counts } = this.#shares(mine, root, options);
    const out = root === this.rank ? front(all, total, 'all') : undefined;
    if (counts === undefined) this.own.gather(share, { root, out });
    else this.own.gatherv(share, { root, counts, out });
  }

  #reduce<X extends Operand>(x: X, op: 'sum' | 'min' | 'max', root: number): Total<X> | undefined {
    return this.own.reduce(bufferOf(x), op, { root }) as Total<X> | undefined;
  }

  #allreduce<X extends Operand>(x: X, op: 'sum' | 'min' | 'max'): Total<X> {
    return this.own.allreduce(bufferOf(x), op) as Total<X>;
  }

  /** Collective. The sum of every rank's `x`, at the root. */
  sum<X extends Operand>(x: X, root = 0): Total<X> | undefined {
    return this.#reduce(x, 'sum', root);
  }

  /** Collective. The least `x`, at the root. */
  min<X extends Operand>(x: X, root = 0): Total<X> | undefined {
    return this.#reduce(x, 'min', root);
  }

  /** Collective. The greatest `x`, at the root. */
  max<X extends Operand>(x: X, root = 0): Total<X> | undefined {
    return this.#reduce(x, 'max', root);
  }

  /** Collective. The sum of every rank's `x`. */
  sumToAll<X extends Operand>(x: X): Total<X> {
    return this.#allreduce(x, 'sum');
  }

  /** Collective. The least `x`. */
  minToAll<X extends Operand>(x: X): Total<X> {
    return this.#allreduce(x, 'min');
  }

  /** Collective. The greatest `x`. */
  maxToAll<X extends Operand>(x: X): Total<X> {
    return this.#allreduce(x, 'max');
  }

  /** Collective. The greatest `value` and its `location`, at the root. A tie takes the lowest location. */
  maxloc<V extends number | bigint>(
    value: V,
    location: number,
    root = 0,
  ): { value: Reduced<V>; location: number } | undefined {
    if (typeof value !== 'number' && typeof value !== 'bigint')
      throw invalid('value', 'a number or a bigint', value);
    checkInteger(location, 'location', Number.MIN_SAFE_INTEGER);
    const isRoot = this.space.checkRank(root, 'root') === this.rank;
    this.#entries ??= new Entries(this.size);
    const entries = this.#entries;
    this.own.gather(entries.offer(value, location), { root, out: isRoot ? entries.all : undefined });
    return isRoot ? (entries.greatest(value) as { value: Reduced<V>; location: number }) : undefined;
  }

  /**
   * Collective. Runs halving rounds toward `root`, with a `synchronizeAll` before each and after the last.
   * `round` is called on every rank; an `active` one reads the data of `partner` and combines them into its own.
   */
  parallelReduction(round: (partner: number, active: boolean) => void, root = 0): void {
    checkFunction(round, 'round');
    const { size } = this;
    const place = (this.rank - this.space.checkRank(root, 'root') + size) % size;
    this.synchronizeAll();
    for (let left = size; left > 1; ) {
      const half = Math.ceil(left / 2);
      const active = place + half < left;
      const partner = active ? place + half : place >= half && place < left ? place - half : place;
      round((partner + root) % size, active);
      this.synchronizeAll();
      left = half;
    }
  }
}
