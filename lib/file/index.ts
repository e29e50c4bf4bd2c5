export type { FileMode } from './channel.js';
export { MpiFile, type SeekOptions, type ViewOptions } from './file.js';
export { type Lines, readLines } from './lines/lines.js';
