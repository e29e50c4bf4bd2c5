import { BoundedCache } from './bounded-cache.js';
import { instantiate } from './compile.js';

/** A function whose first parameter is `arrays`. Its body knows them as `array0`, `array1` and so on. */
export interface LoopSource {
  readonly arrayCount: number;
  /** The parameters after `arrays`. */
  readonly parameters: string;
  readonly body: string;
  /** Whether the loop is so light that reading and writing its arrays is much of its time. */
  readonly isLight: boolean;
  /** Another body for when the arrays are constants, and statements that derive more constants from them. */
  readonly specialized?: { readonly constants: string; readonly body: string };
}

/** A copy of a loop costs a few milliseconds to optimize, which it saves again on about this many elements. */
const WORTH_A_COPY = 2 ** 24;
/** Below this, a run's time is that of the call around it. */
const SHORT_RUN = 2 ** 12;
const WARM = 2 ** 23;
const MAX_TRACKED = 8;

interface Use<F> {
  readonly arrays: readonly unknown[];
  elements: number;
  copy?: F;
}

/**
 * A compiled loop over typed arrays. Once it has run long enough on the same arrays, it gets a copy in which
 * they are constants. V8 then knows their addresses and lengths, and the loop runs up to twice as fast.
 */
export class ArrayLoop<F> {
  static readonly #cache = new BoundedCache<string, ArrayLoop<unknown>>(1024);

  /** The loop for any arrays. */
  readonly general: F;
  /** Whether the function that `over` last returned has run long enough to have been optimized. */
  isWarm = false;
  #elements = 0;
  readonly #source: LoopSource;
  readonly #uses = new WeakMap<object, Use<F>[]>();

  private constructor(source: LoopSource) {
    this.#source = source;
    this.general = instantiate(
      `function loop(arrays, ${source.parameters}) { ${this.#bindings()} ${source.body} }`,
    );
  }

  /** Like `compile`. */
  static of<F>(key: string, source: () => LoopSource): ArrayLoop<F> {
    return ArrayLoop.#cache.obtain(key, () => new ArrayLoop(source())) as ArrayLoop<F>;
  }

  /**
   * The best function for a run over `elements` elements of exactly these arrays. The loop may keep them
   * reachable as long as `owner` is. With no owner, pass only arrays whose memory is freed explicitly, or undefined.
   */
  over(arrays: readonly unknown[] | undefined, elements: number, owner: object = this): F {
    const { isLight, parameters } = this.#source;
    this.isWarm = this.#elements >= WARM;
    this.#elements += elements;
    if (!isLight || !arrays || elements < SHORT_RUN) return this.general;
    const use = this.#useOf(arrays, owner);
    if (!use.copy && use.elements >= WORTH_A_COPY) {
      const { constants, body } = this.#source.specialized ?? { constants: '', body: this.#source.body };
      const source = `function (arrays) { ${this.#bindings()} ${constants} return function specializedLoop(_, ${parameters}) { ${body} }; }`;
      use.copy = instantiate<(arrays: unknown) => F>(source)(use.arrays);
      use.elements = 0;
    }
    if (use.copy) this.isWarm = use.elements >= WARM;
    use.elements += elements;
    return use.copy ?? this.general;
  }

  /** The uses are kept with the latest first. */
  #useOf(arrays: readonly unknown[], owner: object): Use<F> {
    let uses = this.#uses.get(owner);
    if (!uses) {
      uses = [];
      this.#uses.set(owner, uses);
    }
    const at = uses.findIndex((use) => use.arrays.every((array, i) => array === arrays[i]));
    if (at !== 0) uses.unshift(at > 0 ? uses.splice(at, 1)[0] : { arrays: [...arrays], elements: 0 });
    if (uses.length > MAX_TRACKED) uses.pop();
    return uses[0];
  }

  #bindings(): string {
    return Array.from({ length: this.#source.arrayCount }, (_, i) => `const array${i} = arrays[${i}];`).join(
      ' ',
    );
  }
}
