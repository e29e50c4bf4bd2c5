import { agree } from '../../comm/agree.js';
import type { Communicator } from '../../comm/communicator.js';
import { MpiError } from '../../runtime/errors.js';
import { Channel } from '../channel.js';
import { MpiFile } from '../file.js';
import { Conversion } from './convert.js';
import { descrOf, parseDescr, type StoredType } from './dtype.js';
import { type Header, headerLength, PREAMBLE_BYTES, parseHeader } from './header.js';
import { parseLiteral } from './literal.js';

/** Conversions go through a buffer this large, which stays in the cache. */
const STAGING_BYTES = 2 ** 20;

/** An open `.npy` file, of which each rank reads what it likes. A single rank can open one on `self()`. */
export class NpyReader {
  readonly header: Header;
  /** What `read` gives. */
  readonly type: StoredType;
  readonly #conversion: Conversion;
  #staging: Uint8Array | undefined;

  private constructor(
    comm: Communicator,
    private readonly file: MpiFile,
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
    path: unknown,
    type: StoredType | undefined,
    use: (reader: NpyReader) => T,
  ): T {
    const file = new MpiFile(Channel.open(comm, path, 'r', undefined));
    try {
      return use(new NpyReader(comm, file, type));
    } finally {
      file.close();
    }
  }

  #readHeader(): { bytes: Buffer; byteLength: number } {
    const upTo = (length: number) => {
      const bytes = Buffer.alloc(length);
      return bytes.subarray(0, this.file.readAt(bytes, 0));
    };
    return {
      bytes: upTo(Math.max(PREAMBLE_BYTES, headerLength(upTo(PREAMBLE_BYTES)))),
      byteLength: this.file.byteLength,
    };
  }

  /** Runs `call`, whose errors say what is wrong with the file, and has them name it. */
  explain<T>(call: () => T): T {
    try {
      return call();
    } catch (error) {
      if (!(error instanceof Error) || error instanceof MpiError) throw error;
      throw new (error.constructor as ErrorConstructor)(`Cannot load '${this.file.path}': ${error.message}`);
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
    if (this.file.readAt(bytes, dataOffset + start * dtype.extent) === bytes.length) return;
    throw new RangeError('it was truncated while it was being read');
  }
}
