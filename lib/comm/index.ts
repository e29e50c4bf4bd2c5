export type { BaseCommunicator, KeyOption } from './base-communicator.js';
export { blockRange, type IndexRange } from './block-range.js';
export type { BufferList } from './collectives/alltoallw.js';
export type {
  AlltoallvOptions,
  BlockOptions,
  Gathered,
  OutFor,
  OutOption,
  RootOption,
} from './collectives/options.js';
export { Communicator } from './communicator.js';
export { Group } from './group.js';
export type { BridgeOptions } from './inter/bridge.js';
export { Intercommunicator, type ObjectMessages } from './inter/intercommunicator.js';
export type { SpawnOptions } from './inter/spawn.js';
export type { Delivery } from './objects/mailbox.js';
export type { MessagesOptions, Objects } from './objects/objects.js';
export type { SendrecvOptions, TagOption } from './point-to-point.js';
export type { Message, ProbeOptions } from './probe.js';
export type { Status } from './status.js';
export { CartesianCommunicator } from './topology/cartesian.js';
export type { CartesianOptions, GraphOptions } from './topology/create.js';
export { GraphCommunicator } from './topology/graph.js';
export type { TopologyCommunicator } from './topology/topology-communicator.js';
export { parent, self } from './world.js';
