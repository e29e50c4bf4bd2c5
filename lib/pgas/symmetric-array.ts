import { Sync } from '../binding/one-sided.js';
import { ProbeRequest } from '../comm/probe.js';
import { BasicType, basicTypes, type ScalarOf } from '../datatype/basic.js';
import { readNumber, writeNumber } from '../datatype/number-access.js';
import type { RecordArray } from '../datatype/record/record-array.js';
import type { MpiBuffer } from '../datatype/region.js';
import type { TypedArray } from '../datatype/typed-array.js';
import { badNumber, checkRank, checkSignal, invalid } from '../runtime/arguments.js';
import { Handle } from '../runtime/handle.js';
import { checkOptions } from '../runtime/options.js';
import type { MpiRequest, SignalOption } from '../runtime/request.js';
import { Phase, state } from '../runtime/state.js';
import type { Elements, ElementType } from '../window/elements.js';
import { isOpenMpi5WithoutRdma } from '../window/open-mpi.js';
import type { Window } from '../window/window.js';
import { atomicsOf, type SegmentAtomics } from './atomics.js';
import { noteRead, pauseWait, readsPerPause } from './patience.js';
import type { Segment } from './segment.js';
import type { Space } from './space.js';
import { Outstanding, SyncToken } from './sync-token.js';
import { type Comparison, type Watch, watchFor } from './watch.js';

/** One element of `A`. */
export type ElementIn<A> = A extends TypedArray ? ScalarOf<A> : A extends RecordArray<infer V> ? V : never;

/** A number that an element of `A` can take. A 64-bit integer takes exact numbers too. */
export type NumberFor<A> = A extends TypedArray ? ScalarOf<A> | number : never;

/** A buffer, or a symmetric array, which stands for its `local`. */
export type PgasBuffer = MpiBuffer | SymmetricArray;

/** The buffer that `buf` stands for. */
export function bufferOf<B>(buf: B | SymmetricArray): MpiBuffer {
  if (ArrayBuffer.isView(buf) || !(buf instanceof SymmetricArray)) return buf as MpiBuffer;
  buf.assertLive();
  return buf.local;
}

type Value = number | bigint;

/** The target of the read that follows an asynchronous put. */
const echo = new Uint8Array(1);

/** An array of one length on every rank, which any rank can read and write alone. No method is collective. */
export class SymmetricArray<A extends Elements = Elements> extends Handle {
  /** This rank's array. `free()` empties it. */
  readonly local: A;
  /** The type of each element. */
  readonly type: ElementType<A>;
  /** The number of elements on each rank. */
  readonly length: number;
  readonly #space: Space;
  readonly #segment: Segment<A>;
  #one: A | undefined;
  readonly #numbers: BasicType | undefined;
  readonly #atomics: SegmentAtomics | undefined;
  #watching: { comparison: Comparison; watch: Watch } | undefined;
  readonly #transfers = new Outstanding();

  /** @internal */
  constructor(space: Space, segment: Segment<A>) {
    super();
    this.local = segment.local;
    this.type = segment.type;
    this.length = segment.local.length;
    this.#space = space;
    this.#segment = segment;
    this.#numbers = segment.type instanceof BasicType ? segment.type : undefined;
    this.#atomics = this.#numbers && atomicsOf(segment, this.#numbers);
    space.handles.add(this);
  }

  /** @internal */
  protected release(): void {
    this.#space.handles.delete(this);
    try {
      this.#transfers.wait();
    } finally {
      this.#segment.free();
    }
  }

  #checkPe(pe: number): number {
    if (this.isFreed || state.phase !== Phase.running) this.assertLive();
    return checkRank(pe, 'pe', this.#space.size);
  }

  #checkElement(pe: number, i: number): void {
    this.#checkPe(pe);
    if (!(Number.isInteger(i) && i >= 0 && i < this.length)) throw this.#badIndex(i);
  }

  #badIndex(i: unknown): Error {
    return badNumber('i', `an index below ${this.length}`, i);
  }

  #checkNumber(value: unknown, name: string): Value {
    if (this.#numbers === undefined)
      throw new TypeError('Expected an array of numbers for this call but it holds records');
    return this.#numbers.checkScalar(value, name);
  }

  /** Copies from `offset` in the array of rank `pe` into `dst`. */
  get(dst: PgasBuffer, pe: number, offset = 0): void {
    this.#segment.get(bufferOf(dst), this.#checkPe(pe), offset);
    noteRead();
  }

  /** Copies `src` to `offset` in the array of rank `pe`. Complete there on return. */
  put(src: PgasBuffer, pe: number, offset = 0): void {
    this.#segment.put(bufferOf(src), this.#checkPe(pe), offset);
  }

  /** A `get` whose data are in `dst` once the token has ended. */
  getAsync(dst: PgasBuffer, pe: number, offset = 0): SyncToken {
    const segment = this.#segment;
    const room = bufferOf(dst);
    if (segment.getDirectly(room, this.#checkPe(pe), offset)) return SyncToken.after([]);
    return this.#track([
      (segment.remote as Window).rget(room, pe, segment.byteOffsetOf(offset), segment.layoutFor(room)),
    ]);
  }

  /** A `put` that is complete at the target once the token has ended. Leave `src` unchanged until then. */
  putAsync(src: PgasBuffer, pe: number, offset = 0): SyncToken {
    const segment = this.#segment;
    const data = bufferOf(src);
    if (segment.putDirectly(data, this.#checkPe(pe), offset)) return SyncToken.after([]);
    const remote = segment.remote as Window;
    const sent = remote.rput(data, pe, segment.byteOffsetOf(offset), segment.layoutFor(data));
    // A flush blocks until the target takes part. Once it has answered, that is brief.
    const answers = isOpenMpi5WithoutRdma() ? [sent] : [sent, remote.rget(echo, pe, 0)];
    return this.#track(answers, () => remote.exposure.synchronize(Sync.flush, pe));
  }

  #track(requests: MpiRequest<void>[], finish?: () => void): SyncToken {
    return this.#space.transfers.add(this.#transfers.add(SyncToken.after(requests, finish)));
  }

  /** Element `i` of rank `pe`. A loop of loads lets other ranks' operations arrive. */
  load(pe: number, i: number): ElementIn<A> {
    this.#checkElement(pe, i);
    noteRead();
    let array = this.#segment.direct(pe);
    let at = i;
    if (array === undefined) {
      array = this.#cell();
      this.#segment.get(array, pe, i);
      at = 0;
    }
    const type = this.#numbers;
    return (
      type ? readNumber(array as TypedArray, at, type) : (array as RecordArray).get(at)
    ) as ElementIn<A>;
  }

  /** Sets element `i` of rank `pe`. Complete there on return. */
  store(value: ElementIn<A> | NumberFor<A>, pe: number, i: number): void {
    this.#checkElement(pe, i);
    const type = this.#numbers;
    const array = type && this.#segment.direct(pe);
    if (type && array) {
      writeNumber(array as TypedArray, i, type, type.checkScalar(value, 'value'));
      return;
    }
    const one = this.#cell();
    if (this.#numbers) (one as TypedArray)[0] = this.#checkNumber(value, 'value');
    else (one as RecordArray).set(0, value);
    this.put(one, pe, i);
  }

  /** Room for the element that `load` or `store` moves by RMA. */
  #cell(): A {
    this.#one ??= this.type.array(1) as A;
    return this.#one;
  }

  /** Atomically adds `value` to element `i` of rank `pe`, and returns the old value. */
  fetchAdd(value: NumberFor<A>, pe: number, i: number): ElementIn<A> {
    this.#checkElement(pe, i);
    const checked = this.#checkNumber(value, 'value');
    noteRead();
    return (this.#atomics as SegmentAtomics).fetchAdd(checked, pe, i) as ElementIn<A>;
  }

  /** The same as `fetchAdd`. */
  add(value: NumberFor<A>, pe: number, i: number): ElementIn<A> {
    return this.fetchAdd(value, pe, i);
  }

  /** Atomically sets element `i` of rank `pe`, and returns the old value. */
  exchange(value: NumberFor<A>, pe: number, i: number): ElementIn<A> {
    this.#checkElement(pe, i);
    const checked = this.#checkNumber(value, 'value');
    noteRead();
    return (this.#atomics as SegmentAtomics).exchange(checked, pe, i) as ElementIn<A>;
  }

  /** Atomically sets element `i` of rank `pe` if it has the bits of `expected`, and returns the old value. */
  compareAndSwap(expected: NumberFor<A>, value: NumberFor<A>, pe: number, i: number): ElementIn<A> {
    this.#checkElement(pe, i);
    const before = this.#checkNumber(expected, 'expected');
    const after = this.#checkNumber(value, 'value');
    noteRead();
    return (this.#atomics as SegmentAtomics).compareAndSwap(before, after, pe, i) as ElementIn<A>;
  }

  /** Puts `src`, then sets element `i` of `signals` on the same rank. Whoever sees that value sees the data. */
  putSignal<S extends TypedArray>(
    src: PgasBuffer,
    pe: number,
    offset: number,
    signals: SymmetricArray<S>,
    i: number,
    value: NumberFor<S>,
  ): void {
    if (!(signals instanceof SymmetricArray)) throw invalid('signals', 'a SymmetricArray', signals);
    signals.#checkElement(pe, i);
    const checked = signals.#checkNumber(value, 'value');
    this.put(src, pe, offset);
    (signals.#atomics as SegmentAtomics).signal(checked, pe, i);
  }

  /** Checks a wait, and returns the value to compare with. */
  #checkWait(i: number, value: unknown): Value {
    this.#checkElement(this.#space.rank, i);
    const checked = this.#checkNumber(value, 'value');
    // A stored float32 has been rounded, and would never equal the number as written.
    return this.#numbers === basicTypes.float32 ? Math.fround(checked as number) : checked;
  }

  #watch(comparison: Comparison): Watch {
    if (this.#watching === undefined || this.#watching.comparison !== comparison)
      this.#watching = { comparison, watch: watchFor(this.#numbers as BasicType, comparison) };
    return this.#watching.watch;
  }

  /** This rank's element `i`, if it compares as asked within `reads`. What was written before it is then visible. */
  #look(watch: Watch, i: number, value: Value, reads: number): ElementIn<A> | undefined {
    const segment = this.#segment;
    const seen = watch(segment.direct(this.#space.rank) as TypedArray, i, value, reads);
    if (seen !== undefined) segment.acquire();
    return seen as ElementIn<A> | undefined;
  }

  /** Blocks until this rank's element `i` compares with `value` as asked, and returns it. */
  waitUntil(i: number, comparison: Comparison, value: NumberFor<A>): ElementIn<A> {
    const checked = this.#checkWait(i, value);
    const watch = this.#watch(comparison);
    const { spansHosts } = this.#segment;
    for (let pauses = 1; ; pauses++) {
      const seen = this.#look(watch, i, checked, readsPerPause(spansHosts));
      if (seen !== undefined) return seen;
      pauseWait(pauses, spansHosts);
    }
  }

  /** The nonblocking `waitUntil`. */
  waitUntilAsync(
    i: number,
    comparison: Comparison,
    value: NumberFor<A>,
    options?: SignalOption,
  ): MpiRequest<ElementIn<A>> {
    const signal = checkSignal(checkOptions(options, 'signal').signal);
    const checked = this.#checkWait(i, value);
    const watch = this.#watch(comparison);
    return new ProbeRequest(this.#space.context, () => {
      if (this.isFreed) throw this.freedError();
      return this.#look(watch, i, checked, 1);
    }).abortOn(signal);
  }
}
