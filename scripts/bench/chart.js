// The README's chart: a bar for each headline, as long as its speed against mpi4py.
import { meanSpeed, times } from './figures.js';

const named =
  (...ids) =>
  ({ id }) =>
    ids.includes(id);
const inMean =
  (name) =>
  ({ mean }) =>
    mean?.name === name;

/** Each is the geometric mean of the rows that it picks. */
const HEADLINES = {
  'One pool task at a time': named('pool/one-at-a-time'),
  'PGAS fetchAdd, one host': named('rma/pgas-fetch-add'),
  'Small MPI calls': inMean('small calls'),
  'Array algorithms': inMean('arrays'),
  'Small object messages': named('calls/object'),
  'Messages of 1 and 16 MiB': named('calls/bandwidth-1MiB', 'calls/bandwidth-16MiB'),
  'Sweep of all operations': ({ family }) => family,
};

const [WIDTH, LEFT, RIGHT, TOP, STEP] = [720, 270, 640, 66, 30];
// The chart has a background of its own, so it reads the same on light and dark pages.
const COLORS = {
  paper: '#ffffff',
  ink: '#1f2328',
  faint: '#59636e',
  grid: '#d1d9e0',
  faster: '#1f6feb',
  slower: '#bc4c00',
};

const text = (x, y, content, { anchor = 'start', color = 'ink', size = 14, weight = 'normal' } = {}) =>
  `<text x="${x}" y="${y}" text-anchor="${anchor}" fill="${COLORS[color]}" font-size="${size}" font-weight="${weight}">${content}</text>`;

/** The headlines whose rows have all run, fastest first. */
function barsOf(results, rows) {
  return Object.entries(HEADLINES)
    .flatMap(([name, picks]) => {
      const own = results.filter(({ row }) => picks(row));
      if (own.length === 0 || own.length < rows.filter(picks).length) return [];
      return [{ label: own.length > 2 ? `${name} (${own.length} rows)` : name, ratio: meanSpeed(own) }];
    })
    .sort((a, b) => b.ratio - a.ratio);
}

/** The SVG for one configuration, or undefined if none of the headlines has run. */
export function chart({ name, results }, rows) {
  const bars = barsOf(results, rows);
  if (bars.length === 0) return undefined;
  const powers = bars.map(({ ratio }) => Math.log2(ratio));
  const [least, most] = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(1, ...powers))];
  const x = (power) => Math.round(LEFT + ((power - least) / (most - least)) * (RIGHT - LEFT));
  const bottom = TOP + STEP * bars.length;
  const height = bottom + 50;

  const grid = Array.from({ length: most - least + 1 }, (_, i) => least + i).flatMap((power) => [
    `<path d="M${x(power)} ${TOP}V${bottom}" stroke="${power === 0 ? COLORS.ink : COLORS.grid}"/>`,
    text(x(power), bottom + 18, `${2 ** power}×`, { anchor: 'middle', color: 'faint', size: 12 }),
  ]);
  const drawn = bars.flatMap(({ label, ratio }, i) => {
    const [from, to] = [x(Math.min(0, powers[i])), x(Math.max(0, powers[i]))];
    const y = TOP + STEP * i;
    return [
      text(LEFT - 12, y + 20, label, { anchor: 'end' }),
      `<rect x="${from}" y="${y + 6}" width="${to - from}" height="18" fill="${ratio < 1 ? COLORS.slower : COLORS.faster}"/>`,
      `<rect x="${to + 2}" y="${y + 6}" width="62" height="18" fill="${COLORS.paper}"/>`,
      text(to + 6, y + 20, times(ratio), { weight: 'bold' }),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="Helvetica, Arial, sans-serif" role="img">`,
    `<title>Speed against mpi4py. ${bars.map(({ label, ratio }) => `${label}: ${times(ratio)}`).join('; ')}</title>`,
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="8" fill="${COLORS.paper}" stroke="${COLORS.grid}"/>`,
    text(20, 30, 'Speed of mpi4node against mpi4py, NumPy and SciPy', { size: 17, weight: 'bold' }),
    text(20, 50, `${name}, 2 ranks. A bar for several rows is their geometric mean.`, {
      color: 'faint',
      size: 13,
    }),
    ...grid,
    ...drawn,
    text(x(0) - 8, bottom + 38, 'slower', { anchor: 'end', color: 'slower', size: 12 }),
    text(x(0) + 8, bottom + 38, 'faster (logarithmic scale)', { color: 'faster', size: 12 }),
    '</svg>\n',
  ].join('\n');
}
