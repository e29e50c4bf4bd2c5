import { SELF } from '../../binding/constants.js';
import { intercommunicators } from '../../binding/intercommunicators.js';
import { checkInteger, outOfRange } from '../../runtime/arguments.js';
import { checkOptions } from '../../runtime/options.js';
import type { Communicator } from '../communicator.js';
import { type Context, checkSendTag } from '../context.js';

/** The options of `createIntercommunicator`. */
export interface BridgeOptions {
  /** The rank that speaks for this side. By default, 0. */
  leader?: number;
  /** The tag of the leaders' messages on the bridge, where no receive may match them. By default, 0. */
  tag?: number;
}

/** Collective over both sides. Makes an intercommunicator. Only the leader asks for the bridge. */
export function bridgeTo(
  comm: Communicator,
  getBridge: () => Communicator,
  remoteLeader: unknown,
  options: BridgeOptions | undefined,
): Context {
  const { leader = 0, tag } = checkOptions(options, 'leader', 'tag');
  checkInteger(leader, 'leader', 0, comm.size - 1);
  const checkedTag = checkSendTag(tag);
  let via = SELF;
  let remote = 0;
  if (comm.rank === leader) {
    const bridge = getBridge();
    via = bridge.context.id;
    remote = checkInteger(remoteLeader, 'remoteLeader', 0, bridge.size - 1);
    if (bridge.group.translateRanks([remote], comm.group)[0] !== undefined) {
      throw outOfRange('remoteLeader', 'a rank of the bridge that is not on this side', remote);
    }
  }
  const context = comm.context.derive((id) =>
    intercommunicators.intercommCreate(id, leader, via, remote, checkedTag),
  ) as Context;
  // Nothing is known of the other side.
  context.isAllOurs = false;
  return context;
}
