import type { TypedArray } from '../../datatype/index.js';
import type { MpiRequest } from '../../runtime/request.js';
import { waitAll } from '../../runtime/wait.js';
import { type Elements, type ElementType, wordsOf } from '../elements.js';
import type { Combiner } from '../loop/combiner.js';
import type { Team } from '../team.js';
import { borrow, discard, temporary, unfilled } from '../temporary.js';
import type { Transfer } from './selection.js';

/** The tag of exchanges on the private communicator. Every rank posts them in one order, so one is enough. */
export const EXCHANGE_TAG = 0x4000;

/** Keeps each message's count within MPI's 32 bits. */
const MAX_MESSAGE_BYTES = 2 ** 30;
/** A borrowed buffer takes 32 KiB however short it is, which is too much to spend on each of many ranks. */
const MOST_BORROWED = 8;

/**
 * Who sends which elements to whom: the one way in which distributed objects move data. A rank lists only
 * the ranks that it deals with, itself included, each at most once and in rank order. The nth element that
 * rank A sends to B becomes the nth that B receives from A. A plan serves arrays of any element type.
 */
export class ExchangePlan {
  #reversed: ExchangePlan | undefined;
  /** The last finished exchange, whose buffers the next one takes over. */
  #spare: Exchange | undefined;

  constructor(
    readonly team: Team,
    readonly sends: readonly Transfer[],
    readonly receives: readonly Transfer[],
  ) {}

  /** The plan that moves the same elements the other way. */
  reversed(): ExchangePlan {
    this.#reversed ??= new ExchangePlan(this.team, this.receives, this.sends);
    return this.#reversed;
  }

  /** An exchange to run step by step, so that other work can overlap it. */
  open(type: ElementType): Exchange {
    const spare = this.#spare;
    this.#spare = undefined;
    return spare?.type === type ? spare : new Exchange(this, type, (done) => (this.#spare = done));
  }

  /** Like `open`, for a plan that is used only once, whose buffers can serve other calls afterwards. */
  openOnce(type: ElementType): Exchange {
    const isNarrow = this.sends.length + this.receives.length <= MOST_BORROWED;
    return new Exchange(this, type, (done) => done.discardBuffers(), isNarrow ? borrow : unfilled);
  }

  /** Like `run`, for a plan that is used only once. */
  runOnce(type: ElementType, source: Elements, destination: Elements): void {
    this.openOnce(type).pack(source).post(destination).wait().unpack();
  }

  /**
   * Moves the elements and returns when this rank has its own. Every rank in the plan calls it; it is no
   * barrier. If `source` is `destination`, what is sent must not overlap what is received.
   */
  run(type: ElementType, source: Elements, destination: Elements): void {
    this.open(type).pack(source).post(destination).wait().unpack();
  }
}

/** One use of a plan. Call `pack`, `post`, `wait` (or await `requests`) and `unpack`, in that order. */
export class Exchange {
  /** The messages under way after `post`. */
  requests: MpiRequest<unknown>[] = [];
  readonly #sendBuffers: Elements[] = [];
  readonly #receiveBuffers: Elements[] = [];
  #outgoing: Elements[] = [];
  /** For each receive, what is left to unpack. */
  #incoming: (Elements | undefined)[] = [];
  #destination: Elements | undefined;
  #combiner: Combiner | undefined;
  #isBuffered = false;

  constructor(
    private readonly plan: ExchangePlan,
    readonly type: ElementType,
    private readonly recycle: (exchange: Exchange) => void,
    private readonly allocate = temporary,
  ) {}

  /**
   * Local, and may be repeated. Adjacent elements travel from and to where they lie. If `isBuffered`, the
   * arrays are instead touched only here and by `unpack`.
   */
  pack(source: Elements, isBuffered = false): this {
    this.#isBuffered = isBuffered;
    this.#outgoing = this.plan.sends.map(({ selection }, i) => {
      const { adjacentAt, count } = selection;
      if (adjacentAt >= 0 && !isBuffered) return source.subarray(adjacentAt, adjacentAt + count);
      this.#sendBuffers[i] ??= this.allocate(this.type, count);
      selection.gather(this.type, source, this.#sendBuffers[i]);
      return this.#sendBuffers[i];
    });
    return this;
  }

  /** Starts the messages. With a `combiner`, what arrives is combined into `destination`, in rank order. */
  post(destination: Elements, combiner?: Combiner, tag = EXCHANGE_TAG): this {
    const { sends, receives, team } = this.plan;
    const options = { tag };
    this.#destination = destination;
    this.#combiner = combiner;
    this.requests = [];
    this.#incoming = receives.map(({ rank, selection: { adjacentAt, count } }, i) => {
      if (rank === team.rank) return this.#outgoing[sends.findIndex((send) => send.rank === rank)];
      const inPlace = adjacentAt >= 0 && !combiner && !this.#isBuffered;
      if (!inPlace) this.#receiveBuffers[i] ??= this.allocate(this.type, count);
      const buffer = inPlace ? destination.subarray(adjacentAt, adjacentAt + count) : this.#receiveBuffers[i];
      for (const part of this.#messages(buffer)) this.requests.push(team.comm.irecv(part, rank, options));
      return inPlace ? undefined : buffer;
    });
    sends.forEach(({ rank }, i) => {
      if (rank === team.rank) return;
      for (const part of this.#messages(this.#outgoing[i])) {
        this.requests.push(team.comm.isend(part, rank, options));
      }
    });
    return this;
  }

  /** Records travel as plain words, which MPI copies faster than a struct with padding. */
  #messages(buffer: Elements): TypedArray[] {
    const words = wordsOf(this.type, buffer);
    const step = MAX_MESSAGE_BYTES / words.BYTES_PER_ELEMENT;
    if (words.length <= step) return [words];
    return Array.from({ length: Math.ceil(words.length / step) }, (_, i) =>
      words.subarray(i * step, (i + 1) * step),
    );
  }

  wait(): this {
    if (this.requests.length > 0) waitAll(this.requests);
    return this;
  }

  /** Local. Puts what arrived in its place, and ends the exchange. */
  unpack(): void {
    this.plan.receives.forEach(({ selection }, i) => {
      const packed = this.#incoming[i];
      if (packed) selection.scatter(this.type, packed, this.#destination as Elements, this.#combiner);
    });
    this.#outgoing = [];
    this.#incoming = [];
    this.requests = [];
    this.#destination = this.#combiner = undefined;
    this.recycle(this);
  }

  discardBuffers(): void {
    for (const buffer of [...this.#sendBuffers, ...this.#receiveBuffers]) discard(buffer);
  }
}
