import { addon } from './addon.js';

/** Making, describing and freeing windows. Those that make one return its id. */
export const windows = addon as {
  winAllocate(comm: number, info: number, byteLength: number, unit: number): number;
  winAllocateShared(comm: number, info: number, byteLength: number, unit: number): number;
  winCreate(comm: number, info: number, byteLength: number, unit: number, view: ArrayBufferView): number;
  winCreateDynamic(comm: number, info: number): number;
  winBase(window: number): bigint;
  winSharedQuery(window: number, rank: number): bigint;
  winAttach(window: number, address: bigint, byteLength: number): void;
  winDetach(window: number, address: bigint): void;
  winSetName(window: number, name: string): void;
  winGetInfo(window: number): number;
  winSetInfo(window: number, info: number): void;
  winToFortran(window: number): number;
  winFree(window: number): void;
};
