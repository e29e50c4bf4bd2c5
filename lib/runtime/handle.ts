import { assertRunning, Phase, state } from './state.js';

/**
 * Something that holds an MPI resource until `free()`, or until the end of a `using` block. No call is
 * collective.
 */
export abstract class Handle {
  /** @internal */
  protected isFreed = false;

  /** Whether `free()` has been called. */
  get freed(): boolean {
    return this.isFreed;
  }

  /** Releases the resource without waiting for other ranks. Further calls do nothing; any other use throws. */
  free(): void {
    if (this.isFreed) return;
    if (state.phase === Phase.insideOp) assertRunning();
    this.isFreed = true;
    // After finalize(), the end of the process releases everything.
    if (state.phase !== Phase.finalized) this.release();
  }

  /** Calls `free()`. */
  [Symbol.dispose](): void {
    this.free();
  }

  /** Throws if this handle has been freed or MPI may not be called now. @internal */
  assertLive(): void {
    assertRunning();
    if (this.isFreed) throw this.freedError();
  }

  /** @internal */
  protected freedError(): Error {
    return new TypeError(`This ${this.constructor.name} has been freed`);
  }

  /** Called once, by the first `free()`. @internal */
  protected abstract release(): void;
}
