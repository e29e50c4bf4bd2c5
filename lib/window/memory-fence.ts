const cell = new Int32Array(new SharedArrayBuffer(4));

/** Keeps the processor and the compiler from moving reads and writes across this point. */
export function memoryFence(): void {
  Atomics.add(cell, 0, 0);
}

/** Whether the processor keeps writes in order, and reads too, so that passing a signal needs no fence. */
export const KEEPS_ORDER = process.arch === 'x64';
