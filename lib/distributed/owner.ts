import type { Communicator } from '../comm/communicator.js';
import type { MpiRequest } from '../runtime/request.js';
import type { ElementOf, Elements } from './elements.js';
import { exchangeHalo, iexchangeHalo, reduceHalo } from './halo.js';
import type { ElementOp } from './loop/combiner.js';
import { save } from './npy.js';
import type { Store } from './store.js';

/** What vectors and grids have, and their views lack: memory of their own, with halos. */
export abstract class Owner<A extends Elements> {
  /** @internal */
  abstract get store(): Store;

  /** Gives these members to a class that already has another base. @internal */
  static mixInto({ prototype }: { prototype: object }): void {
    const { constructor: _, ...members } = Object.getOwnPropertyDescriptors(Owner.prototype);
    Object.defineProperties(prototype, members);
  }

  /** The communicator that it was created on. */
  get comm(): Communicator {
    return this.store.team.userComm;
  }

  /** This rank's elements with the halos around them, a grid's in C order: the memory itself, not a copy. Local. */
  get localWithHalo(): A {
    return this.store.array as A;
  }

  /** Makes every rank's earlier writes, to its own memory too, visible to one-sided reads. Collective. */
  sync(): void {
    const { store } = this;
    store.team.prepare('sync', () => store.claim());
    store.team.meet();
  }

  /** Fills the halos, a grid's corners included. Beyond an end they stay, unless it is periodic. Collective. */
  exchangeHalo(): void {
    exchangeHalo(this.store);
  }

  /** Starts `exchangeHalo`. Until it is done, leave the halos and the elements that they copy alone. Collective. */
  iexchangeHalo(): MpiRequest<void> {
    return iexchangeHalo(this.store);
  }

  /** Combines each halo element into the element that it copies: the reverse of `exchangeHalo`. Collective. */
  reduceHalo(op: ElementOp<ElementOf<A>>): void {
    reduceHalo(this.store, op, Owner.prototype.reduceHalo);
  }

  /** Writes a `.npy` file, which replaces `path` only once it is whole. Collective. */
  async save(path: string | URL): Promise<void> {
    save(this.store, path);
  }

  /** Whether `free()` has been called. */
  get freed(): boolean {
    return this.store.freed;
  }

  /** Gives the memory back, without waiting for other ranks. Every rank should. Further calls do nothing. Local. */
  free(): void {
    this.store.free();
  }

  /** Calls `free()`. Local. */
  [Symbol.dispose](): void {
    this.free();
  }
}
