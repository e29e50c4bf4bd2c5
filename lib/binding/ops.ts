import { addon } from './addon.js';

/** The operations of native/ops.cc. */
export const OP_IDS = {
  sum: 0,
  prod: 1,
  min: 2,
  max: 3,
  land: 4,
  lor: 5,
  lxor: 6,
  band: 7,
  bor: 8,
  bxor: 9,
  minloc: 10,
  maxloc: 11,
  replace: 12,
  noOp: 13,
  minWithNaN: 14,
  maxWithNaN: 15,
  user: 16,
  commutativeUser: 17,
  checkedSum: 18,
  checkedProd: 19,
} as const;

/** Combines `count` elements of `left` into `right`, for the reduction that was given datatype `type`. */
export type UserOpCallback = (type: number, left: ArrayBuffer, right: ArrayBuffer, count: number) => void;

/** Reduction operations. */
export const ops = addon as {
  addPredefinedOps(onUserOp: UserOpCallback): void;
  reduceLocal(left: ArrayBufferView, right: ArrayBufferView, count: number, type: number, op: number): void;
};
