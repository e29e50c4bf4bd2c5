import { AsyncLocalStorage } from 'node:async_hooks';

/** One function's turn, and the turn that it was called in. */
interface Turn {
  owner: Turns | undefined;
  readonly outer: Turn | undefined;
}

const current = new AsyncLocalStorage<Turn>();
let running = 0;

/** Runs async functions one after the other, in the order of asking. */
export class Turns {
  /** How many are running or waiting. */
  count = 0;
  private last: Promise<unknown> = Promise.resolve();

  /** Whether the caller descends from the function whose turn it is. Waiting for another turn might never end. */
  get isNested(): boolean {
    for (let turn = current.getStore(); turn !== undefined; turn = turn.outer)
      if (turn.owner === this) return true;
    return false;
  }

  /** Runs `fn` after all earlier ones have settled, which may be at once. */
  take<T>(fn: () => Promise<T>): Promise<T> {
    const earlier = this.count++ === 0 ? undefined : this.last;
    const turn: Turn = { owner: this, outer: current.getStore() };
    const run = async (): Promise<T> => {
      running++;
      try {
        if (earlier !== undefined) await earlier;
        return await current.run(turn, fn);
      } finally {
        turn.owner = undefined;
        this.count--;
        end();
        // While it is enabled, every promise of the process is slower.
        if (--running === 0) current.disable();
      }
    };
    let end: () => void;
    this.last = new Promise<void>((resolve) => {
      end = resolve;
    });
    return run();
  }
}
