import { Handle } from '../runtime/handle.js';

/** The layout of one element of a buffer. */
export abstract class Datatype extends Handle {
  /** What messages call this type. */
  name: string;
  /** The bytes of data in one element. */
  readonly size: number;
  /** The bytes from the start of one element to the start of the next. */
  readonly extent: number;

  /** @internal */
  protected constructor(name: string, size: number, extent: number) {
    super();
    this.name = name;
    this.size = size;
    this.extent = extent;
  }

  /** The addon's handle of the committed type. @internal */
  abstract get id(): number;
}
