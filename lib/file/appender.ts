// Writing at the end of a file. The system finds the end and writes in one step, which MPI has no call for.
import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { type Region, regionOf } from '../datatype/region.js';
import { bytesOf } from '../datatype/typed-array.js';
import { MpiError } from '../runtime/errors.js';
import { isOnNfs } from './file-systems.js';

/** The most that Linux writes in one call, with pages of up to 64 KiB. */
const BLOCK_BYTES = 2 ** 31 - 2 ** 16;

function packed(region: Region): Uint8Array {
  if (region.source === region.view) return bytesOf(region.view);
  const bytes = new Uint8Array(region.size);
  region.copyTo(regionOf(bytes, 'buf'));
  return bytes;
}

/** One rank's way to the end of a file. */
export class Appender {
  readonly #descriptor: number;
  readonly #isAlone: boolean;
  readonly #isOnNfs: boolean;

  /** `isAlone` says that no other rank has the file open. */
  constructor(path: string, isAlone: boolean) {
    this.#isAlone = isAlone;
    this.#isOnNfs = isOnNfs(path);
    this.#descriptor = openSync(path, constants.O_WRONLY | constants.O_APPEND);
  }

  /** Adds the data of `region` as one block. */
  append(region: Region): void {
    if (!this.#isAlone && (this.#isOnNfs || region.size > BLOCK_BYTES)) {
      const what = this.#isOnNfs ? 'on NFS' : `of more than ${BLOCK_BYTES} bytes`;
      throw new MpiError(
        'MPI_ERR_UNSUPPORTED_OPERATION',
        `appends ${what} can mix with another rank's. Use writeOrdered`,
      );
    }
    const bytes = packed(region);
    // After a short write, the next one tells the cause.
    for (let done = 0; done < bytes.length; )
      done += writeSync(this.#descriptor, bytes.subarray(done, done + BLOCK_BYTES));
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
