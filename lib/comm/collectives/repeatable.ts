// A plan may work on copies of its buffers. Its persistent form must renew them on every run.
import { regionOf } from '../../datatype/region.js';
import type { Operation } from '../../runtime/native-request.js';
import { isOperation, type Work } from '../../runtime/steps.js';
import type { Plan } from './plan.js';

/** Why a call of several steps has no persistent form. */
export const NOT_ONE_CALL =
  'Expected the receive counts, and fewer than 2^31 elements, for a persistent collective, which is one MPI call';

/** Has `plan` take a new copy of `buf`, if it reads one, before each start. */
export function repeatable(plan: Plan<unknown>, buf: unknown): Operation<unknown> {
  const { send } = plan;
  if (send.size === 0) return plan;
  const input = regionOf(buf, 'buf');
  if (send.buffer === input.buffer) return plan;
  const intact = plan.intact.bind(plan);
  return Object.assign(plan, {
    beforeStart: () => input.copyTo(send),
    intact: () => intact() && input.intact(),
  });
}

/** The one call of a reduction of `buf` into `out`. If it fills a copy, the result comes back after each run. */
export function asOneCall(work: Work<unknown>, buf: unknown, out: unknown): Plan<unknown> {
  if (isOperation(work)) return work as Plan<unknown>;
  const plan = work.next().value as Plan<unknown>;
  const input = regionOf(buf, 'buf');
  if (plan.send.size !== input.size) throw new TypeError(NOT_ONE_CALL);
  const { recv } = plan;
  const output =
    out === undefined || recv.size === 0
      ? input.allocate(recv.size && recv.size / input.type.size)
      : regionOf(out, 'out');
  const [result, intact] = [plan.result.bind(plan), plan.intact.bind(plan)];
  return Object.assign(plan, {
    intact: () => intact() && output.intact(),
    result: () => {
      if (result() === undefined) return undefined;
      if (recv.buffer !== output.buffer) recv.copyTo(output);
      return output.source;
    },
  });
}
