import { addon } from './addon.js';

/** The id of `MPI_INFO_NULL`. */
export const NO_INFO = 0;

/** Info objects. */
export const infos = addon as {
  infoCreate(): number;
  infoSet(info: number, key: string, value: string): void;
  infoKeyCount(info: number): number;
  infoKey(info: number, position: number): string;
  infoGet(info: number, key: string): string;
  infoFree(info: number): void;
  /** In bytes. */
  maxInfoKey(): number;
  maxInfoValue(): number;
};
