import { addon } from './addon.js';

/** Intercommunicators, and starting processes. Those that make a communicator return its id, or -1 for none. */
export const intercommunicators = addon as {
  /** Zero for a communicator with one group. */
  remoteSize(comm: number): number;
  intercommCreate(comm: number, leader: number, bridge: number, remoteLeader: number, tag: number): number;
  intercommMerge(comm: number, high: number): number;
  spawn(comm: number, command: string, args: string[], count: number, info: number, root: number): number;
  commParent(): number;
  commDisconnect(comm: number): void;
};
