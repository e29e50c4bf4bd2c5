import { MpiRequest, Outcome } from '../runtime/request.js';

/** Stands for PGAS operations under way. Await it, or call `wait()`. No call is collective. */
export class SyncToken extends MpiRequest<void> {
  /** A token that ends after all `requests`, and then `finish`, which may not poll. @internal */
  static after(requests: readonly MpiRequest<unknown>[], finish?: () => void): SyncToken {
    const token = new SyncToken();
    let left = requests.length + 1;
    const arrive = (): void => {
      if (--left > 0) return;
      try {
        for (const request of requests) request.wait();
        finish?.();
        token.settle(Outcome.fulfilled, undefined);
      } catch (error) {
        token.settle(Outcome.failed, error);
      }
    };
    for (const request of requests) request.whenDone(arrive);
    arrive();
    return token;
  }

  /** Makes progress and says whether the operations are complete. */
  probe(): boolean {
    return this.test();
  }
}

/** Tokens that have not ended. */
export class Outstanding {
  /** Ended ones stay until the list has doubled, which is quicker than taking each out. */
  private tokens: SyncToken[] = [];
  private longest = 0;

  /** Keeps `token` until it ends, and returns it. */
  add(token: SyncToken): SyncToken {
    if (token.done) return token;
    if (this.tokens.length >= this.longest) {
      this.tokens = this.list();
      this.longest = 2 * this.tokens.length + 16;
    }
    this.tokens.push(token);
    return token;
  }

  /** The tokens as they stand. */
  list(): SyncToken[] {
    return this.tokens.filter((token) => !token.done);
  }

  /** Blocks until all have ended. */
  wait(): void {
    if (this.tokens.length === 0) return;
    for (const token of this.tokens) if (!token.done) token.wait();
    this.tokens = this.list();
  }
}
