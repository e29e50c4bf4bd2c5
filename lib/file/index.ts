export { MpiFile, type SeekOptions, type ViewOptions } from './file.js';
export { type Lines, readLines } from './lines/lines.js';
export type { FileMode } from './opening.js';
