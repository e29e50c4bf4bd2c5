import { MpiRequest, Outcome } from '../runtime/request.js';

const NONE: readonly MpiRequest<unknown>[] = [];

/** Stands for PGAS operations under way. Await it, or call `wait()`. No call is collective. */
export class SyncToken extends MpiRequest<void> {
  declare private requests: readonly MpiRequest<unknown>[];
  declare private finish: (() => void) | undefined;
  /** How many of the requests have not ended. */
  declare private left: number;

  /** A token that ends after all `requests`, and then `finish`, which may not poll. @internal */
  static after(requests: readonly MpiRequest<unknown>[], finish?: () => void): SyncToken {
    const token = new SyncToken();
    token.requests = requests;
    token.finish = finish;
    token.left = 1;
    for (const request of requests) {
      if (request.done) continue;
      token.left++;
      request.whenDone(() => token.arrive());
    }
    token.arrive();
    return token;
  }

  private arrive(): void {
    if (--this.left > 0) return;
    const { requests, finish } = this;
    // They hold their buffers.
    this.requests = NONE;
    this.finish = undefined;
    try {
      for (const request of requests) request.wait();
      finish?.();
      this.settle(Outcome.fulfilled, undefined);
    } catch (error) {
      this.settle(Outcome.failed, error);
    }
  }

  /** A request can wait inside MPI, which is quicker than polling for all. @internal */
  protected override block(): void {
    for (const request of this.requests) {
      try {
        request.wait();
      } catch {
        // The token fails with it.
      }
    }
    super.block();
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
