// Conway's Life on a torus that is cut into one tile for each rank. Each generation, a tile's edge cells go to
// its neighbours' halos, straight from the board's memory.
//   mpiexec -n 4 node examples/halo-exchange.js
import { blockRange, init, types } from 'mpi4node';

const SIDE = 60;
const GENERATIONS = 320;
const GLIDER = ['0,1', '1,2', '2,0', '2,1', '2,2'];

const grid = init().cartesian(2, { periodic: true });
const [down, across] = [grid.sub([true, false]), grid.sub([false, true])];
const [rows, cols] = [blockRange(SIDE, down), blockRange(SIDE, across)];
const [height, width] = [rows.end - rows.start, cols.end - cols.start];
const stride = width + 2;
const board = new Uint8Array((height + 2) * stride);

function forEachCell(visit) {
  for (let i = 1; i <= height; i++) {
    for (let j = 1; j <= width; j++) visit(i * stride + j, rows.start + i - 1, cols.start + j - 1);
  }
}

const Column = types.uint8.vector(height, 1, stride);
const column = (j) => Column.over(board, { count: 1, byteOffset: stride + j });
const row = (i) => board.subarray(i * stride, (i + 1) * stride);

// Each list has the lower neighbour's block, then the higher one's. Whole rows go last, and carry the corners.
const exchanges = [
  across.neighborAlltoallwInit([column(1), column(width)], [column(0), column(width + 1)]),
  down.neighborAlltoallwInit([row(1), row(height)], [row(0), row(height + 1)]),
];

forEachCell((at, y, x) => {
  board[at] = GLIDER.includes(`${y},${x}`) ? 1 : 0;
});

const next = new Uint8Array(board.length);
const three = (at) => board[at - 1] + board[at] + board[at + 1];
for (let generation = 0; generation < GENERATIONS; generation++) {
  for (const exchange of exchanges) exchange.start().wait();
  forEachCell((at) => {
    const around = three(at - stride) + three(at) + three(at + stride) - board[at];
    next[at] = around === 3 || (around === 2 && board[at]) ? 1 : 0;
  });
  board.set(next);
}

const alive = [];
forEachCell((at, y, x) => board[at] && alive.push(`${y},${x}`));
const all = grid.objects.gather(alive);
if (all) console.log(`After ${GENERATIONS} generations the glider is at ${all.flat().sort().join(' ')}`);
