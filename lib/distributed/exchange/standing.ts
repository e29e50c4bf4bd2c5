import { SendKind } from '../../binding/point-to-point.js';
import { Receive, Send, startTransfer, transfer } from '../../comm/transfers.js';
import { type Region, regionOf } from '../../datatype/region.js';
import { startSend } from '../../runtime/native-request.js';
import type { MpiRequest } from '../../runtime/request.js';
import { type Elements, type ElementType, wordsOf } from '../elements.js';
import { temporary } from '../temporary.js';
import { EXCHANGE_TAG, type ExchangePlan } from './plan.js';
import type { Selection } from './selection.js';

/** MPI delivers a message this short without waiting for its receive, so posting that early gains nothing. */
const EAGER_BYTES = 2048;
/** Keeps a receive that is posted early from taking a short message of the exchange before it. */
const SHORT_TAG = EXCHANGE_TAG + 2;

const tagOf = ({ size }: Region) => (size > EAGER_BYTES ? EXCHANGE_TAG : SHORT_TAG);

/** Elements that are copied between an array and a message. */
interface Copy {
  readonly selection: Selection;
  readonly buffer: Elements;
}

/** An exchange that runs many times into one array. Its buffers are checked, and its messages described, once. */
export class StandingExchange {
  readonly #gathers: Copy[] = [];
  readonly #scatters: Copy[] = [];
  readonly #sends: Send[] = [];
  readonly #early: Receive[] = [];
  readonly #late: Receive[] = [];
  #requests: MpiRequest<unknown>[] = [];

  /** If `isWithin`, the elements always come from `destination` too, where none is both sent and received. */
  constructor(
    { team, sends, receives }: ExchangePlan,
    private readonly type: ElementType,
    private readonly destination: Elements,
    isWithin: boolean,
  ) {
    const { context } = team.comm;
    const bufferFor = (selection: Selection, mayLieInPlace: boolean, copies: Copy[]) => {
      const { adjacentAt, count } = selection;
      if (mayLieInPlace && adjacentAt >= 0) return destination.subarray(adjacentAt, adjacentAt + count);
      return copies[copies.push({ selection, buffer: temporary(type, count) }) - 1].buffer;
    };
    const messageIn = (buffer: Elements) => regionOf(wordsOf(type, buffer), 'the elements');
    let own: Elements | undefined;
    for (const { rank, selection } of sends) {
      const buffer = bufferFor(selection, isWithin, this.#gathers);
      if (rank === team.rank) own = buffer;
      else {
        const data = messageIn(buffer);
        this.#sends.push(new Send(context, SendKind.standard, data, rank, tagOf(data)));
      }
    }
    for (const { rank, selection } of receives) {
      if (rank === team.rank) this.#scatters.push({ selection, buffer: own as Elements });
      else {
        const room = messageIn(bufferFor(selection, true, this.#scatters));
        (room.size > EAGER_BYTES ? this.#early : this.#late).push(
          new Receive(context, room, rank, tagOf(room)),
        );
      }
    }
  }

  /** Copies out what is to be sent, unless it is sent from where it lies. Local, and may be repeated. */
  pack(source: Elements): this {
    const gathers = this.#gathers;
    for (let i = 0; i < gathers.length; i++)
      gathers[i].selection.gather(this.type, source, gathers[i].buffer);
    return this;
  }

  /** Every rank in the plan calls it. Exchanges that overlap must finish in the order in which they started. */
  start(): void {
    const early = this.#early;
    const sends = this.#sends;
    for (let i = 0; i < early.length; i++) this.#requests.push(startTransfer(early[i]));
    for (let i = 0; i < sends.length; i++) {
      const request = startSend(sends[i]);
      if (request) this.#requests.push(request);
    }
  }

  /** Returns when this rank has its elements. */
  finish(): void {
    const late = this.#late;
    const requests = this.#requests;
    const scatters = this.#scatters;
    for (let i = 0; i < late.length; i++) transfer(late[i]);
    if (requests.length > 0) this.#requests = [];
    for (let i = 0; i < requests.length; i++) requests[i].wait();
    for (let i = 0; i < scatters.length; i++)
      scatters[i].selection.scatter(this.type, scatters[i].buffer, this.destination);
  }
}
