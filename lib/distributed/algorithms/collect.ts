import { checkInteger } from '../../runtime/arguments.js';
import type { Elements } from '../elements.js';
import { realignPlan } from '../exchange/realign.js';
import { CountsPartition } from '../layout/partition.js';
import { Region } from '../layout/region.js';
import { Evaluation, type Source } from '../loop/evaluation.js';
import type { Team } from '../team.js';
import { temporary } from '../temporary.js';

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
    return { evaluation, root, all: temporary(type, root === undefined || root === team.rank ? length : 0) };
  });
  if (root === undefined) evaluation.inRankOrder();
  const { frame } = evaluation.fetch();
  const mine = team.agreeOn(() => evaluation.toLocalArray());
  if (root === undefined)
    return team.comm.allgatherv(mine, { counts: frame.counts(team.size), out: all }).data;
  const whole = regionOn(root, length, team);
  realignPlan(
    team,
    { region: frame, storage: frame.packed() },
    { region: whole, storage: whole.packed() },
  ).run(type, mine, all);
  return root === team.rank ? all : undefined;
}
