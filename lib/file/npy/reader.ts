import { closeSync, fstatSync, readSync } from 'node:fs';
import { agree } from '../../comm/agree.js';
import type { Communicator } from '../../comm/communicator.js';
import { MpiError } from '../../runtime/errors.js';
import { withPath } from '../errors.js';
import { checkPath, expectAlike, openDescriptor } from '../opening.js';
import { Conversion } from './convert.js';
import { descrOf, parseDescr, type StoredType } from './dtype.js';
import { type Header, headerLength, PREAMBLE_BYTES, parseHeader } from './header.js';
import { parseLiteral } from './literal.js';

/** Conversions go through a buffer this large, which stays in the cache. */
const STAGING_BYTES = 2 ** 20;

/** Node counts the bytes of one read in 32 bits. */
const MOST_BYTES = 2 ** 30;

/**
 * An open `.npy` file, of which each rank reads what it likes. A single rank can open one on `self()`.
 * MPI-IO would add nothing to such reads but the time to open the file.
 */
export class NpyReader {
  readonly header: Header;
  /** What `read` gives. */
  readonly type: StoredType;
  readonly #conversion: Conversion;
  #staging: Uint8Array | undefined;

  private constructor(
    comm: Communicator,
    private readonly path: string,
    private readonly descriptor: number,
    type: StoredType | undefined,
  ) {
    const first = agree(comm, () => (comm.rank === 0 ? this.explain(() => this.#readHeader()) : undefined));
    const { bytes, byteLength } = comm.objects.bcast(first);
    this.header = this.explain(() => parseHeader(Buffer.from(bytes), byteLength));
    this.type = type ?? (this.header.dtype.type as StoredType);
    this.#conversion = agree(comm, () =>
      this.explain(() => new Conversion(this.header.dtype, parseDescr(parseLiteral(descrOf(this.type))))),
    );
  }

  /**
   * Collective on the private communicator `comm`. Runs `use`, which throws on every rank or on none, with the
   * file open. Without a `type`, the elements keep the file's own.
   */
  static with<T>(
    comm: Communicator,
    givenPath: unknown,
    type: StoredType | undefined,
    use: (reader: NpyReader) => T,
  ): T {
    const path = agree(comm, () => checkPath(givenPath));
    expectAlike(comm, 'path', path);
    let descriptor = -1;
    try {
      agree(comm, () => {
        descriptor = withPath('open', path, () => openDescriptor(path, 'r', false));
      });
      return use(new NpyReader(comm, path, descriptor, type));
    } finally {
      if (descriptor >= 0) closeSync(descriptor);
    }
  }

  /** Fills `bytes` from byte `start` of the file on, as far as that goes. Returns how many it filled. */
  #readAt(bytes: Uint8Array, start: number): number {
    let done = 0;
    const readMore = (): number =>
      readSync(this.descriptor, bytes, done, Math.min(bytes.length - done, MOST_BYTES), start + done);
    for (let count = -1; count !== 0 && done < bytes.length; done += count)
      count = withPath('read', this.path, readMore);
    return done;
  }

  #readHeader(): { bytes: Buffer; byteLength: number } {
    const upTo = (length: number) => {
      const bytes = Buffer.alloc(length);
      return bytes.subarray(0, this.#readAt(bytes, 0));
    };
    return {
      bytes: upTo(Math.max(PREAMBLE_BYTES, headerLength(upTo(PREAMBLE_BYTES)))),
      byteLength: withPath('measure', this.path, () => fstatSync(this.descriptor).size),
    };
  }

  /** Runs `call`, whose errors say what is wrong with the file, and has them name it. */
  explain<T>(call: () => T): T {
    try {
      return call();
    } catch (error) {
      if (!(error instanceof Error) || error instanceof MpiError) throw error;
      throw new (error.constructor as ErrorConstructor)(`Cannot load '${this.path}': ${error.message}`);
    }
  }

  /** Fills `into` with the bytes of the elements from `start` on, in the file's order. Not collective. */
  read(start: number, into: Uint8Array): void {
    const { extent } = this.header.dtype;
    const size = this.type.extent;
    const count = into.length / size;
    this.explain(() => {
      if (this.#conversion.isInPlace) {
        this.#fill(into, start);
        this.#conversion.runInPlace(into);
        return;
      }
      const step = Math.ceil(STAGING_BYTES / extent);
      for (let done = 0; done < count; done += step) {
        this.#staging ??= new Uint8Array(Math.min(step, this.header.length) * extent);
        const stored = this.#staging.subarray(0, Math.min(step, count - done) * extent);
        this.#fill(stored, start + done);
        this.#conversion.run(stored, into.subarray(done * size), start + done);
      }
    });
  }

  #fill(bytes: Uint8Array, start: number): void {
    const { dataOffset, dtype } = this.header;
    if (this.#readAt(bytes, dataOffset + start * dtype.extent) === bytes.length) return;
    throw new RangeError('it was truncated while it was being read');
  }
}
