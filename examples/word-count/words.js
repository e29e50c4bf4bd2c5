// What a word is, and a fast way to count the words in UTF-8 bytes.

/** Letters and digits of any script with their accents, joined by single apostrophes. */
const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['’][\p{L}\p{N}][\p{L}\p{M}\p{N}]*)*/gu;

/** A character that is in no word, so text may be cut before it. */
export const SEPARATOR = /[^\p{L}\p{M}\p{N}'’]/u;

export const MAX_WORD_BYTES = 2 ** 20;

export function checkWordLength(bytes) {
  if (bytes > MAX_WORD_BYTES) throw new RangeError('it has a word of more than 1 MiB');
}

/** Adds `count` to a word's entry in a Map. */
export function add(counts, word, count) {
  counts.set(word, (counts.get(word) ?? 0) + count);
}

const IN_TOKEN = Uint8Array.from(
  { length: 256 },
  (_, byte) => byte > 127 || !SEPARATOR.test(String.fromCharCode(byte)),
);
const SLOTS = 2 ** 19;
const POOL_BYTES = 2 ** 22;

/**
 * Making a string of every word would take most of the time. So this counts tokens (the bytes between ASCII
 * separators) in a hash table of fixed size, and turns each distinct token into words when the table is full.
 */
export class WordCounter {
  #counts = new Map();
  /** The bytes of the distinct tokens, end to end. */
  #pool = Buffer.alloc(POOL_BYTES);
  /** Token t (from 1) lies in the pool from #ends[t - 1] to #ends[t], and was seen #seen[t] times. */
  #ends = new Int32Array(SLOTS / 2);
  #seen = new Float64Array(SLOTS / 2);
  #tokens = 0;
  /** A token's number, or 0, at the first free place from its hash on. */
  #slots = new Int32Array(SLOTS);

  /** Counts the words in a Buffer that neither starts nor ends inside one. */
  count(bytes) {
    for (let end = 0; end < bytes.length; end++) {
      const start = end;
      let hash = 0;
      while (end < bytes.length && IN_TOKEN[bytes[end]] === 1)
        hash = Math.imul(hash ^ bytes[end++], 0x9e3779b1);
      if (end - start > 256) this.#addWords(bytes.toString('utf8', start, end), 1);
      else if (end > start) this.#addToken(bytes, start, end - start, hash);
    }
  }

  /** A Map from each word so far, in lower case and composed form, to its count. */
  result() {
    this.#flush();
    return this.#counts;
  }

  #addToken(bytes, start, length, hash) {
    const pool = this.#pool;
    const ends = this.#ends;
    const slots = this.#slots;
    let slot = hash >>> 13; // the top 19 bits, which are the best mixed
    for (; slots[slot] !== 0; slot = (slot + 1) % SLOTS) {
      const token = slots[slot];
      const offset = ends[token - 1];
      if (ends[token] - offset !== length) continue;
      let same = 0;
      while (same < length && pool[offset + same] === bytes[start + same]) same++;
      if (same === length) {
        this.#seen[token]++;
        return;
      }
    }
    const token = ++this.#tokens;
    const offset = ends[token - 1];
    for (let i = 0; i < length; i++) pool[offset + i] = bytes[start + i];
    slots[slot] = token;
    ends[token] = offset + length;
    this.#seen[token] = 1;
    if (token === ends.length - 1 || ends[token] > POOL_BYTES - 256) this.#flush();
  }

  #flush() {
    for (let token = 1; token <= this.#tokens; token++) {
      this.#addWords(
        this.#pool.toString('utf8', this.#ends[token - 1], this.#ends[token]),
        this.#seen[token],
      );
    }
    this.#tokens = 0;
    this.#slots.fill(0);
  }

  #addWords(text, count) {
    for (const word of text.match(WORD) ?? []) {
      if (word.length > MAX_WORD_BYTES / 4) checkWordLength(Buffer.byteLength(word));
      add(this.#counts, word.toLowerCase().normalize().replaceAll('’', "'"), count);
    }
  }
}
