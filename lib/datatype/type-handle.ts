import { inspect } from 'node:util';
import { datatypes } from '../binding/datatypes.js';
import { Attributes } from '../runtime/attributes.js';
import { Phase, state } from '../runtime/state.js';
import { Committed } from './committed.js';
import type { DatatypeFlags } from './contents.js';
import type { Datatype } from './datatype.js';
import { type Definition, DescribedType } from './described-type.js';
import { exported, retire } from './fortran.js';
import { overlapsItself } from './layout/overlap.js';
import { MAX_INTERLEAVED } from './limits.js';

/** A datatype's life: its copy in MPI, its attributes and its end. Calls are local. */
export abstract class TypeHandle extends DescribedType {
  /** Values that libraries keep on this type. */
  readonly attributes: Attributes = new Attributes(this);
  readonly #copy: Committed;
  #committed: boolean;

  /** @internal */
  constructor(define: (self: Datatype) => Definition) {
    super(define);
    this.#copy = new Committed(this.shape);
    this.#committed = this.isPredefined && this.isAvailable;
  }

  /** What is true of this type now. */
  get flags(): Readonly<DatatypeFlags> {
    const { shape, element, unit } = this;
    const unavailable = !this.isAvailable;
    const { layout, explicit } = shape;
    const flags = {
      predefined: this.isPredefined,
      basic: element === (this as unknown),
      data: layout.size > 0,
      derived: !this.isPredefined,
      committed: this.#committed && !this.isFreed,
      contiguous: layout.dense,
      noGaps: layout.dense && layout.size === this.extent,
      get overlap() {
        return overlapsItself(layout);
      },
      userLb: explicit,
      userUb: explicit,
      oneSided: !unavailable && (element !== undefined || unit?.isMpiPredefined === true),
      unavailable,
      freed: this.isFreed,
    };
    // On a huge type `overlap` may be refused, which must not cost the other flags.
    return Object.freeze(layout.stretches > MAX_INTERLEAVED ? flags : { ...flags });
  }

  /** The addon's handle of the committed type, to pass to MPI at once. Works after `free()` too. @internal */
  get id(): number {
    if (this.predefinedId >= 0) return this.predefinedId;
    this.#committed = true;
    return this.#copy.id;
  }

  /** Throws if this type has been freed or is unavailable. @internal */
  usable(): this {
    if (this.isFreed) throw new TypeError(`This Datatype (${this.name}) has been freed`);
    if (!this.isAvailable) throw new TypeError(`${this.name} is unavailable: JavaScript has no such number`);
    return this;
  }

  /** Finishes a duplicate. @internal */
  protected passOn<T extends TypeHandle>(duplicate: T): T {
    duplicate.#committed = this.#committed;
    try {
      this.attributes.copyTo(duplicate.attributes);
    } catch (error) {
      duplicate.free();
      throw error;
    }
    return duplicate;
  }

  /** Hands the type to MPI now, which its first use would do. */
  commit(): this {
    this.usable().#committed = true;
    if (state.phase === Phase.running) void this.id;
    return this;
  }

  /** The integer by which other native code in this process can use the type, until `free()`. */
  toFortran(): number {
    this.usable().assertLive();
    const id = datatypes.typeToFortran(this.id);
    this.#copy.pinned = true;
    if (!this.isMpiPredefined) exported.set(id, this as TypeHandle as Datatype);
    return id;
  }

  /** Ends the use of this type. Requests and types that use it are not affected. Predefined types ignore it. */
  override free(): void {
    if (!this.isPredefined) super.free();
  }

  /** @internal */
  [inspect.custom](): string {
    return `Datatype <${this.name}: ${this.isFreed ? 'freed' : `size ${this.size}, extent ${this.extent}`}>`;
  }

  /** @internal */
  protected release(): void {
    if (this.#copy.pinned) retire(datatypes.typeToFortran(this.id), this.#copy);
    else this.#copy.release();
    this.attributes.clear();
  }
}
