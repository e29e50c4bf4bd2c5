// Damaged .npy and Matrix Market files.
import { gzipSync } from 'node:zlib';

/** A `.npy` file with `dataBytes` bytes of data. `descr` and `shape` are Python source. */
export function npyFile(descr, shape, dataBytes, { order = 'False', version = 1 } = {}) {
  const text = Buffer.from(`{'descr': ${descr}, 'fortran_order': ${order}, 'shape': ${shape}, }\n`);
  const length = Buffer.alloc(version === 1 && text.length < 2 ** 16 ? 2 : 4);
  length.writeUIntLE(text.length, 0, length.length);
  const major = length.length === 2 ? 1 : Math.max(2, version);
  const magic = Buffer.from([0x93, ...Buffer.from('NUMPY'), major, 0]);
  return Buffer.concat([magic, length, text, Buffer.alloc(dataBytes, 1)]);
}

const NUMBERS = [
  '0',
  '-1',
  '1.5',
  '1e400',
  'nan',
  '-inf',
  '0x10',
  '1_0',
  '',
  '65537',
  '2147483648',
  '4294967297',
  '9007199254740991',
  '9007199254740993',
  '9'.repeat(400),
  `0.${'0'.repeat(400)}1`,
  '1e-99999999999',
  '+',
  '1,5',
];
const TOKENS = [
  '(',
  ')',
  '[',
  ']',
  '{',
  '}',
  "'",
  '"',
  '\\',
  ',',
  ':',
  '%',
  '\0',
  '\r',
  '\n',
  '\t',
  ' ',
  '\xff',
  '\\U000fffff',
  "'__proto__'",
  'None',
  'True',
  '('.repeat(5000),
  ' '.repeat(200_000),
  "'".repeat(100_001),
  '\\'.repeat(100_001),
  `'${"\\'".repeat(100_000)}`,
  '\n'.repeat(50_000),
  '7'.repeat(200_000),
];
const CODES = [
  '<f8',
  '>f4',
  '<f2',
  '|u1',
  '<i8',
  '>i2',
  '|b1',
  '<c8',
  '>c16',
  '<U3',
  '|O',
  '|V4',
  '<f16',
  '',
  '?',
];
const NAMES = ['a', 'b', 'c', '', '0', '__proto__', 'constructor', 'a b', "');throw 1;//", 'é'];

function shapeText(dice) {
  const extent = () => (dice.chance(0.85) ? dice.below(4) : dice.pick(NUMBERS));
  const axes = dice.chance(0.02) ? Array(20_000).fill(1) : Array.from({ length: dice.below(4) }, extent);
  return `(${axes.map((length) => `${length},`).join(' ')})`;
}

function descrText(dice, depth = 0) {
  if (depth > 2 || dice.chance(0.6)) return `'${dice.pick(dice.chance(0.8) ? CODES.slice(0, 9) : CODES)}'`;
  const field = (_, i) => {
    if (dice.chance(0.1)) return `('', '|V${dice.pick(['3', ...NUMBERS])}')`;
    const name = JSON.stringify(dice.chance(0.8) ? NAMES[i] : dice.pick(NAMES));
    return `(${name}, ${descrText(dice, depth + 1)}${dice.chance(0.3) ? `, ${shapeText(dice)}` : ''})`;
  };
  return `[${Array.from({ length: dice.below(4) }, field).join(', ')}]`;
}

/** `text` with a number or a token put in, or a stretch cut out. */
function garble(dice, text) {
  const at = dice.below(text.length + 1);
  return dice.pick([
    () => text.slice(0, at) + text.slice(at).replace(/\d+/, dice.pick(NUMBERS)),
    () => text.slice(0, at) + dice.pick(TOKENS) + text.slice(at),
    () => text.slice(0, at) + text.slice(at + 1 + dice.below(8)),
  ])();
}

function damage(dice, bytes) {
  if (dice.chance(0.1)) return bytes.subarray(0, dice.below(bytes.length));
  if (dice.chance(0.15))
    bytes[dice.below(Math.min(bytes.length, 100))] = dice.pick([0, 255, dice.below(256)]);
  return bytes;
}

/** A `.npy` file that may be wrong in any part. */
export function damagedNpy(dice) {
  const parts = [descrText(dice), shapeText(dice), dice.pick(['False', 'False', 'True'])];
  const at = dice.below(8);
  if (at < parts.length) parts[at] = garble(dice, parts[at]);
  const [descr, shape, order] = parts;
  return damage(
    dice,
    npyFile(descr, shape, dice.pick([0, 7, 4096, 4096]), { order, version: 1 + dice.below(3) }),
  );
}

/** A Matrix Market file that may be wrong in any part. */
export function damagedMatrix(dice) {
  const isArray = dice.chance(0.25);
  const field = dice.pick(['real', 'real', 'integer', 'pattern', 'complex']);
  const symmetry = dice.pick(['general', 'general', 'symmetric', 'skew-symmetric', 'hermitian']);
  const size = 1 + dice.below(4);
  const count = isArray ? size * size : dice.below(9);
  const value = () => (field === 'pattern' ? '' : dice.pick(['1', '-2', '3', '2.5e-3']));
  const entry = () => (isArray ? value() : `${size} ${1 + dice.below(size)} ${value()}`);
  let text = [
    `%%MatrixMarket matrix ${isArray ? 'array' : 'coordinate'} ${field} ${symmetry}`,
    '% a comment',
    `${size} ${size}${isArray ? '' : ` ${count}`}`,
    ...Array.from({ length: count }, entry),
    '',
  ].join(dice.pick(['\n', '\n', '\r\n']));
  for (let left = dice.below(3); left > 0; left--) text = garble(dice, text);
  const bytes = Buffer.from(text, 'latin1');
  return damage(dice, dice.chance(0.2) ? gzipSync(bytes) : bytes);
}
