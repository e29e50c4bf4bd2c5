import assert from 'node:assert/strict';
import { pack, types } from 'mpi4node';
import { measure, world } from '../../timing/measure.js';

const [ROWS, COLS, RECORDS] = [4096, 250, 1e6];
const { rank } = world;
const other = 1 - rank;
const { int16, int32, float32, float64 } = types;
const Particle = types.record({ id: int32, mass: float64, pos: float64.contiguous(3) });
const matrixOf = (seed) => new Float64Array(ROWS * COLS).map((_, i) => i + seed);
const columnOf = (matrix, j) => float64.vector(ROWS, 1, COLS).over(matrix, { count: 1, byteOffset: 8 * j });

/** A real program has other layouts and fields too, so V8 cannot specialise the library to one. */
function mixTypes() {
  for (let i = 0; i < 600; i++) {
    const type = [int16, int32, float32, float64][i % 4];
    const records = types.record({ a: type, b: int16.contiguous(1 + (i % 3)) }).array(4);
    records.field('a').set(1, records.field('b').get(0, 0));
    const buf = [records, type.array(4), type.vector(20, 1, 2).over(type.array(40))][i % 3];
    world.sendrecv(buf, other, buf, other);
    pack(buf);
  }
}

const pingPong = (outgoing, incoming) => (count) => {
  for (let i = 0; i < count; i++) {
    if (rank === 0) world.send(outgoing, other);
    world.recv(incoming, other);
    if (rank === 1) world.send(outgoing, other);
  }
};

function column() {
  const matrix = matrixOf(rank);
  const check = () => assert.equal(matrix.at(-1), (ROWS - 1) * COLS + other);
  return { run: pingPong(columnOf(matrix, 0), columnOf(matrix, COLS - 1)), check, operations: 2 };
}

function records() {
  const [outgoing, incoming] = [Particle.array(RECORDS), Particle.array(RECORDS)];
  const particle = (id, owner) => ({ id, mass: owner, pos: [0, 0, id] });
  for (let i = 0; i < RECORDS; i++) outgoing.set(i, particle(i, rank));
  const check = () => assert.deepEqual(incoming.get(RECORDS - 1), particle(RECORDS - 1, other));
  return { run: pingPong(outgoing, incoming), check, operations: 2 };
}

function packColumn() {
  const span = columnOf(matrixOf(0), 0);
  const packed = new Float64Array(ROWS);
  const options = { out: new Uint8Array(packed.buffer) };
  const run = (count) => {
    for (let i = 0; i < count; i++) pack(span, options);
  };
  return { run, check: () => assert.equal(packed.at(-1), (ROWS - 1) * COLS) };
}

/** The time of a loop over fields, as a share of the same loop over a Float64Array of the same layout. */
function fieldLoop() {
  const length = 20_000;
  const particles = Particle.array(length);
  const numbers = new Float64Array(5 * length);
  for (let i = 0; i < length; i++) {
    particles.field('mass').set(i, i);
    numbers[5 * i + 1] = i;
  }
  const byField = () => {
    const [mass, pos] = [particles.field('mass'), particles.field('pos')];
    for (let i = 0; i < length; i++) pos.set(i, 1, pos.get(i, 1) + 0.5 * mass.get(i));
  };
  const byHand = () => {
    for (let i = 0; i < length; i++) numbers[5 * i + 3] += 0.5 * numbers[5 * i + 1];
  };
  const time = (loop) => {
    const started = performance.now();
    for (let i = 0; i < 200; i++) loop();
    return performance.now() - started;
  };
  const value = () => (100 * time(byField)) / time(byHand);
  value();
  return { value, check: () => assert.deepEqual(new Float64Array(particles.buffer), numbers) };
}

mixTypes();
await measure({ column, 'million-records': records, 'pack-column': packColumn, 'field-loop': fieldLoop });
