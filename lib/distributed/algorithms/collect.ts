import { checkInteger } from '../../runtime/arguments.js';
import type { Elements } from '../elements.js';
import { hasLongRuns, isWithinReach, pull } from '../exchange/direct.js';
import { realignPlan } from '../exchange/realign.js';
import { CountsPartition } from '../layout/partition.js';
import { Region } from '../layout/region.js';
import { Evaluation, type Source, WRITE } from '../loop/evaluation.js';
import type { Team } from '../team.js';
import { discard, unfilled } from '../temporary.js';

/** MPI counts elements in 32 bits. */
const MAX_ON_EVERY_RANK = 2 ** 31 - 1;

/** `length` elements that are all on `root`. */
export function regionOn(root: number, length: number, team: Team): Region {
  const counts = Array.from({ length: team.size }, (_, rank) => (rank === root ? length : 0));
  return new Region(new CountsPartition(counts), team.rank);
}

export function checkRoot(root: unknown, team: Team): number {
  const rank = checkInteger(root, 'root', 0, team.size - 1);
  team.expectAlike(rank);
  return rank;
}

/** All elements in one array: on the rank that `rootOption` names, or on every rank. */
export function toArray(view: Source, rootOption: () => unknown): Elements | undefined {
  const { team, length } = view;
  const { type } = view.expression;
  const { evaluation, root, all } = team.enter('toArray', () => {
    const given = rootOption();
    const root = given === undefined ? undefined : checkRoot(given, team);
    if (root === undefined)
      checkInteger(length, 'the length of an array on every rank', 0, MAX_ON_EVERY_RANK);
    const evaluation = Evaluation.of(view);
    return { evaluation, root, all: unfilled(type, root === undefined || root === team.rank ? length : 0) };
  });
  const { expression } = view;
  if (expression.kind === 'leaf' && isWithinReach(expression.store) && hasLongRuns(expression.store)) {
    const isWanted = root === undefined || root === team.rank;
    if (isWanted) pull(expression.store, expression.start, regionOn(team.rank, length, team), all, 0);
    team.meet();
    return isWanted ? all : undefined;
  }
  if (root === undefined) {
    const { frame } = evaluation.inRankOrder().fetch();
    const first = frame.count > 0 ? frame.indexOf(0) : 0;
    team.agreeOn(() => evaluation.runInto(type, all.subarray(first, first + frame.count), WRITE));
    return team.comm.allgatherv(all, { counts: frame.counts(team.size), out: all }).data;
  }
  const { frame } = evaluation.fetch();
  const mine = team.agreeOn(() => evaluation.toLocalArray());
  const whole = regionOn(root, length, team);
  realignPlan(
    team,
    { region: frame, storage: frame.packed() },
    { region: whole, storage: whole.packed() },
  ).runOnce(type, mine, all);
  discard(mine);
  return root === team.rank ? all : undefined;
}
