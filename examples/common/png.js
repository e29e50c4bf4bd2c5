import { writeFileSync } from 'node:fs';
import { crc32, deflateSync } from 'node:zlib';

function chunk(name, data) {
  const bytes = Buffer.alloc(data.length + 12);
  bytes.writeUInt32BE(data.length);
  bytes.write(name, 4);
  bytes.set(data, 8);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), data.length + 8);
  return bytes;
}

/** Writes a picture. `rgb` has three bytes a pixel, row by row from the top. */
export function writePng(path, width, height, rgb) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  // Each row starts with its filter, 0 for none.
  const line = 3 * width;
  const rows = Buffer.alloc((line + 1) * height);
  for (let y = 0; y < height; y++) rows.set(rgb.subarray(y * line, (y + 1) * line), y * (line + 1) + 1);
  const chunks = [chunk('IHDR', header), chunk('IDAT', deflateSync(rows)), chunk('IEND', Buffer.alloc(0))];
  writeFileSync(path, Buffer.concat([Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'), ...chunks]));
}

/** The pixels for `values`, on a scale that passes through `colors` from `low` to `high`. NaN is black. */
export function colorize(values, low, high, colors) {
  const rgb = new Uint8ClampedArray(3 * values.length);
  const last = colors.length - 1;
  values.forEach((value, pixel) => {
    const place = Math.min(Math.max((value - low) / (high - low), 0), 1) * last;
    const below = Math.min(Math.floor(place) || 0, last - 1);
    for (let c = 0; c < 3; c++) {
      rgb[3 * pixel + c] = colors[below][c] + (place - below) * (colors[below + 1][c] - colors[below][c]);
    }
  });
  return rgb;
}
