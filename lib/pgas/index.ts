export type { SizesOption } from './collectives.js';
export type { PgasLock } from './lock.js';
export { Pgas } from './pgas.js';
export { SymmetricArray } from './symmetric-array.js';
export { SyncToken } from './sync-token.js';
export type { Comparison } from './watch.js';
