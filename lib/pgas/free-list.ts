/** The unused ranges of a block of memory. Ranks that make the same calls get the same offsets. */
export class FreeList {
  readonly capacity: number;
  /** In order, and never adjacent. */
  private readonly holes: { start: number; end: number }[];
  private taken = 0;

  constructor(capacity: number) {
    this.capacity = capacity;
    this.holes = [{ start: 0, end: capacity }];
  }

  /** Whether nothing is taken. */
  get isEmpty(): boolean {
    return this.taken === 0;
  }

  /** The offset of the first `bytes` that were free, or undefined. */
  take(bytes: number): number | undefined {
    if (bytes > this.capacity - this.taken) return undefined;
    const at = this.holes.findIndex(({ start, end }) => end - start >= bytes);
    if (at < 0) return undefined;
    const hole = this.holes[at];
    hole.start += bytes;
    if (hole.start === hole.end) this.holes.splice(at, 1);
    this.taken += bytes;
    return hole.start - bytes;
  }

  /** Undoes a `take`. */
  give(offset: number, bytes: number): void {
    const { holes } = this;
    let at = holes.findLastIndex(({ start }) => start < offset) + 1;
    const hole = { start: offset, end: offset + bytes };
    let merged = 0;
    if (holes[at]?.start === hole.end) hole.end = holes[at + merged++].end;
    if (holes[at - 1]?.end === hole.start) {
      hole.start = holes[--at].start;
      merged++;
    }
    holes.splice(at, merged, hole);
    this.taken -= bytes;
  }
}
