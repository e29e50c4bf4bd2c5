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
  private readonly tokens = new Set<SyncToken>();

  /** Keeps `token` until it ends, and returns it. */
  add(token: SyncToken): SyncToken {
    this.tokens.add(token);
    return token.whenDone(() => this.tokens.delete(token));
  }

  /** The tokens as they stand. */
  list(): SyncToken[] {
    return [...this.tokens];
  }

  /** Blocks until all have ended. */
  wait(): void {
    for (const token of this.tokens) token.wait();
  }
}
