// What a word is, and a fast way to count the words in UTF-8 bytes.

/** Letters and digits of any script with their accents, joined by single apostrophes. */
const WORD = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:['’][\p{L}\p{N}][\p{L}\p{M}\p{N}]*)*/gu;

/** A character that is in no word. */
const SEPARATOR = /[^\p{L}\p{M}\p{N}'’]/u;

const IN_TOKEN = Uint8Array.from(
  { length: 256 },
  (_, byte) => byte > 127 || !SEPARATOR.test(String.fromCharCode(byte)),
);
const SLOT_BITS = 18;
const MAX_TOKEN_BYTES = 255;
const POOL_BYTES = 2 ** 22;

/**
 * Making a string of every word would take most of the time. So this counts tokens (the bytes between ASCII
 * separators) in a hash table of fixed size, and turns each distinct token into words when the table is full.
 */
class WordCounter {
  #report;
  /** The bytes of the distinct tokens, end to end. */
  #pool = Buffer.alloc(POOL_BYTES);
  #poolEnd = 0;
  #tokens = 0;
  /** Four integers a token: its last eight bytes, its offset in the pool * 256 + its length, and its count. */
  #table = new Int32Array(4 << SLOT_BITS);

  /** `report(word, count)` gets words in lower case and composed form, and may get one many times. */
  constructor(report) {
    this.#report = report;
  }

  /** Counts the words in a Buffer that neither starts nor ends inside one. */
  count(bytes) {
    for (let end = 0; end < bytes.length; end++) {
      const start = end;
      let hash = 0;
      let low = 0;
      let high = 0;
      for (; end < bytes.length && IN_TOKEN[bytes[end]] === 1; end++) {
        hash = Math.imul(hash ^ bytes[end], 0x9e3779b1);
        high = (high << 8) | (low >>> 24);
        low = (low << 8) | bytes[end];
      }
      if (end - start > MAX_TOKEN_BYTES) this.#addWords(bytes.toString('utf8', start, end), 1);
      else if (end > start) this.#addToken(bytes, start, end - start, hash, low, high);
    }
  }

  #addToken(bytes, start, length, hash, low, high) {
    const table = this.#table;
    const pool = this.#pool;
    let at = 4 * (hash >>> (32 - SLOT_BITS)); // the top bits are the best mixed
    for (; table[at + 3] !== 0; at = (at + 4) & ((4 << SLOT_BITS) - 1)) {
      if (table[at] !== low || table[at + 1] !== high || (table[at + 2] & 255) !== length) continue;
      let unchecked = length - 8;
      while (unchecked > 0 && pool[(table[at + 2] >> 8) + unchecked - 1] === bytes[start + unchecked - 1])
        unchecked--;
      if (unchecked > 0) continue;
      if (++table[at + 3] === 2 ** 30) this.flush();
      return;
    }
    table[at] = low;
    table[at + 1] = high;
    table[at + 2] = (this.#poolEnd << 8) | length;
    table[at + 3] = 1;
    for (let i = 0; i < length; i++) pool[this.#poolEnd++] = bytes[start + i];
    if (++this.#tokens === 2 ** (SLOT_BITS - 1) || this.#poolEnd > POOL_BYTES - MAX_TOKEN_BYTES) this.flush();
  }

  /** Reports the words that it still holds. */
  flush() {
    const table = this.#table;
    for (let at = 0; at < table.length; at += 4) {
      if (table[at + 3] === 0) continue;
      const start = table[at + 2] >> 8;
      this.#addWords(this.#pool.toString('utf8', start, start + (table[at + 2] & 255)), table[at + 3]);
    }
    this.#tokens = this.#poolEnd = 0;
    table.fill(0);
  }

  #addWords(text, count) {
    if (/^[a-z\d]+$/.test(text)) return this.#report(text, count);
    for (const word of text.match(WORD) ?? []) {
      this.#report(word.toLowerCase().normalize().replaceAll('’', "'"), count);
    }
  }
}

/** Adds the words of this rank's `lines`, from `readLines`, to the DistributedMap `counts`. */
export function countWords(lines, counts) {
  const counter = new WordCounter((word, count) => counts.update(word, count));
  for (const block of lines.blocks()) counter.count(block);
  counter.flush();
}
