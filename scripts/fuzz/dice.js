import { random } from 'mpi4node';

/** The choices of one case, which depend on the seed and the case's number alone. */
export function dice(seed, index) {
  const source = random(seed, index);
  const below = (n) => Math.floor(source.uniform() * n);
  return { below, chance: (p) => source.uniform() < p, pick: (list) => list[below(list.length)] };
}
