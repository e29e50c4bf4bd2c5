// A target is `{text, met(figures)}`. `figures` is a row's medians, `{ours, c, mpi4py}`, where less is better.

export const PEER_NAMES = { c: 'C', mpi4py: 'mpi4py' };

export const geometricMean = (values) =>
  Math.exp(values.reduce((sum, x) => sum + Math.log(x), 0) / values.length);

/** Cuts a ratio to the two decimals that are printed, so that it never looks as if it met a target that it misses. */
export const printed = (ratio) => Math.floor(ratio * 100 + 1e-9) / 100;

/** At least `factor` times the speed of `peer`. */
export const speedOf = (peer, factor) => ({
  text: `≥ ${factor}× ${PEER_NAMES[peer]}`,
  met: (figures) => printed(figures[peer] / figures.ours) >= factor,
});

/** At most a quarter of the time that mpi4py adds to C. */
export const quarterOverhead = {
  text: "≤ ¼ of mpi4py's overhead",
  met: ({ ours, c, mpi4py }) => ours - c <= (mpi4py - c) / 4,
};

export const below = (limit, unit) => ({ text: `< ${limit} ${unit}`, met: ({ ours }) => ours < limit });

/** What every row that times one small MPI call has in common. */
export const smallCall = {
  unit: 'ns',
  peers: ['c', 'mpi4py'],
  target: quarterOverhead,
  mean: { name: 'small calls', factor: 2.5 },
};

/** No operation should be slower than this share of mpi4py's speed. */
export const FLOOR = 0.9;
