// Draws residuals on a logarithmic scale, as SVG.

const [WIDTH, HEIGHT] = [720, 440];
const [LEFT, RIGHT, TOP, BOTTOM] = [80, 690, 20, 385];
const MAX_POINTS = 4000;

/** The multiples of a round step from `low` to `high`: about eight, and all whole. */
function ticks(low, high) {
  const least = Math.max(1, (high - low) / 8);
  const step = [1, 2, 5, 10]
    .map((digit) => digit * 10 ** Math.floor(Math.log10(least)))
    .find((x) => x >= least);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** `residuals[i]` is the residual after i iterations. */
export function convergencePlot(residuals, tolerance) {
  const goal = Math.log10(tolerance);
  const logs = residuals.map((residual) => (residual > 0 ? Math.log10(residual) : goal - 1));
  const low = Math.floor(logs.reduce((a, b) => Math.min(a, b), goal));
  const high = Math.ceil(logs.reduce((a, b) => Math.max(a, b), goal + 1));
  const last = Math.max(1, logs.length - 1);
  const x = (iteration) => (LEFT + ((RIGHT - LEFT) * iteration) / last).toFixed(1);
  const y = (log) => (BOTTOM - ((BOTTOM - TOP) * (log - low)) / (high - low)).toFixed(1);
  const every = Math.ceil(logs.length / MAX_POINTS);
  const points = logs.flatMap((log, i) => (i % every === 0 || i === last ? `${x(i)},${y(log)}` : []));
  const row = (log) =>
    `<path d="M${LEFT} ${y(log)}H${RIGHT}" stroke="#ddd"/><text x="${LEFT - 8}" y="${y(log)}" dy="4" text-anchor="end">1e${log}</text>`;
  const column = (i) =>
    `<path d="M${x(i)} ${TOP}V${BOTTOM}" stroke="#ddd"/><text x="${x(i)}" y="${BOTTOM + 20}">${i}</text>`;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" font-family="sans-serif" font-size="13" text-anchor="middle">
<rect width="${WIDTH}" height="${HEIGHT}" fill="white"/>
${[...ticks(low, high).map(row), ...ticks(0, last).map(column)].join('\n')}
<path d="M${LEFT} ${y(goal)}H${RIGHT}" stroke="#c33" stroke-dasharray="6 4"/>
<text x="${LEFT + 8}" y="${y(goal)}" dy="-6" text-anchor="start" fill="#c33">tolerance</text>
<polyline points="${points.join(' ')}" fill="none" stroke="#1f5fa8" stroke-width="1.5"/>
<text x="${(LEFT + RIGHT) / 2}" y="${HEIGHT - 12}">Iteration</text>
<text transform="translate(18 ${(TOP + BOTTOM) / 2}) rotate(-90)">Relative residual</text>
</svg>
`;
}
