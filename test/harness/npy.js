// Writes .npy files without the library's help.

/** A version 1 file with this header text, and the bytes of a typed array. */
export function npyWithHeader(text, data = new Uint8Array(0)) {
  const header = Buffer.from(`\x93NUMPY\x01\0\0\0${text}\n`, 'latin1');
  header.writeUInt16LE(text.length + 1, 8);
  return Buffer.concat([header, new Uint8Array(data.buffer, data.byteOffset, data.byteLength)]);
}

/** `descr` and `order` are Python source. */
export const npyFile = (descr, shape, data, order = 'False') =>
  npyWithHeader(`{'descr': ${descr}, 'fortran_order': ${order}, 'shape': (${shape},)}`, data);
