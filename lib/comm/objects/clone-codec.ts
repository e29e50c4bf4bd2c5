// Any value, through the serializer behind structuredClone. The memory of large typed arrays stays out of its stream.
import { Deserializer, Serializer } from 'node:v8';
import { kindOf } from '../../datatype/typed-array.js';
import { copyOf, type Keep, LARGE_BYTES, VIEW_KINDS, viewConstructor } from './arrays.js';
import { type Envelope, Format, PREFIX_BYTES, seal, writePrefix } from './envelope.js';

function uncloneable(reason: string): TypeError {
  return new TypeError(`Expected a value that structuredClone can copy for value but ${reason}`);
}

class Writer extends Serializer {
  /** The large buffers; a position here is an id in the stream. */
  readonly large: ArrayBuffer[] = [];
  /** What stands in the stream for each buffer seen so far. */
  private readonly standIns = new Map<ArrayBufferLike, ArrayBuffer>();

  private readonly keep: Keep;

  constructor(keep: Keep) {
    super();
    this.keep = keep;
    (
      this as unknown as { _setTreatArrayBufferViewsAsHostObjects(on: boolean): void }
    )._setTreatArrayBufferViewsAsHostObjects(true);
  }

  _getDataCloneError = uncloneable;

  _writeHostObject(view: object): void {
    if (!ArrayBuffer.isView(view)) throw uncloneable(`a ${view.constructor?.name} cannot leave its process`);
    this.writeUint32(VIEW_KINDS.indexOf(kindOf(view) ?? 'DataView'));
    this.writeDouble(view.byteOffset);
    this.writeDouble(view.byteLength);
    this.writeValue(this.standIns.get(view.buffer) ?? this.adopt(view.buffer));
  }

  private adopt(buffer: ArrayBufferLike): ArrayBuffer {
    // Another process cannot share this memory, so it gets a copy.
    const standIn = buffer instanceof SharedArrayBuffer ? copyOf(buffer) : buffer;
    if (standIn.byteLength >= LARGE_BYTES && !standIn.resizable) {
      this.transferArrayBuffer(this.large.length, standIn);
      this.large.push(standIn === buffer ? this.keep(buffer) : standIn);
    }
    this.standIns.set(buffer, standIn);
    return standIn;
  }
}

class Reader extends Deserializer {
  _readHostObject(): ArrayBufferView {
    const View = viewConstructor(this.readUint32());
    const byteOffset = this.readDouble();
    const length = this.readDouble() / (View.BYTES_PER_ELEMENT ?? 1);
    return new View(this.readValue(), byteOffset, length);
  }
}

const PREFIX = new Uint8Array(PREFIX_BYTES);
writePrefix(PREFIX, 0, Format.cloned);

/** The envelope of any value that `structuredClone` can copy. */
export function encodeCloned(value: unknown, keep: Keep): Envelope {
  const writer = new Writer(keep);
  writer.writeRawBytes(PREFIX);
  writer.writeHeader();
  try {
    writer.writeValue(value);
  } catch (error) {
    const isOverflow = error instanceof RangeError && error.message.startsWith('Maximum call stack');
    throw isOverflow ? uncloneable('it is nested too deeply') : error;
  }
  const bytes = writer.releaseBuffer();
  // A writer lasts until a full collection, and must not keep the copies that long.
  return seal(bytes, 0, bytes.length, writer.large.splice(0));
}

/** The value that `encodeCloned` wrote from `start` to `end`. Its typed arrays are views of `large`. */
export function decodeCloned(
  bytes: Uint8Array,
  start: number,
  end: number,
  large: readonly ArrayBufferLike[],
): unknown {
  const reader = new Reader(bytes.subarray(start + PREFIX_BYTES, end));
  large.forEach((buffer, id) => {
    reader.transferArrayBuffer(id, buffer as ArrayBuffer);
  });
  reader.readHeader();
  return reader.readValue();
}
