import { addon } from './addon.js';

/** Starting and ending MPI, facts about the library, and its error codes. */
export const environment = addon as {
  /** The address of an array's first element, or 0. */
  addressOf(view: ArrayBufferView): number;
  init(): void;
  finalize(): void;
  abort(code: number): void;
  wtime(): number;
  processorName(): string;
  libraryVersion(): string;
  standardVersion(): string;
  maxTag(): number;
  publishName(name: string): boolean;
  lookupName(name: string): boolean;
  errorClass(code: number): string;
  errorString(code: number): string;
  /** Has `callback` run whenever the event loop is about to end. Only for Node itself, and only once. */
  onLastTurn(callback: () => void): void;
  /** Sets the function that throws for each failed call. */
  onError(raise: (code: number) => never): void;
};
