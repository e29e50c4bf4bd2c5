import { inflateSync } from 'node:zlib';
import { launch, rankCounts } from '../../scripts/test/launch.js';

/** The most ranks that this run tests on. */
export const most = Math.max(...rankCounts());

/** Runs examples/NAME.js, and resolves as `launch` does. */
export const example = (name, ranks, args = [], options = {}) =>
  launch([new URL(`../../examples/${name}.js`, import.meta.url), ...args], { ranks, ...options });

/** The rows of an example's picture, each a filter byte and then three bytes a pixel. */
export const rowsOfPng = (file) => inflateSync(file.subarray(41, -16));
