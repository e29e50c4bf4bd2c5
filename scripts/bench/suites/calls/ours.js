import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { waitAll } from 'mpi4node';
import { measure, world } from '../../timing/measure.js';

const WINDOW = 64;
const { rank } = world;
const other = 1 - rank;

/** A real program sends many kinds of data through the same calls, which V8 then cannot specialise to one. */
async function mixTypes() {
  const kinds = [Uint8Array, Int16Array, Int32Array, Uint32Array, Float32Array, BigInt64Array, Float64Array];
  const values = [
    'text',
    [1, 2.5],
    { a: 1 },
    new Map([[1, 2n]]),
    { when: new Date(0), data: new Int32Array(3) },
  ];
  for (let i = 0; i < 700; i++) {
    const [a, b] = [0, 1].map(() => new kinds[i % kinds.length](1 + (i % 5)));
    const options = i % 2 === 0 ? undefined : { tag: i };
    if (rank === 0) world.send(a, other, options);
    world.recv(b, other, options);
    if (rank === 1) world.send(a, other, options);
    waitAll([world.irecv(b, other, options), world.isend(a, other, options)]);
    await Promise.all([world.irecv(b, other, options), world.isend(a, other, options)]);
    world.allreduce(a, i % 2 === 0 ? 'max' : 'sum', i % 3 === 0 ? undefined : { out: b });
    world.allreduce(i % 2 === 0 ? i : BigInt(i), i % 3 === 0 ? 'min' : 'sum');
    world.objects.send(values[i % values.length], other);
    world.objects.recv(other);
  }
}

/** A buffer to send, one to receive into, and a check that the other rank's numbers arrived. */
function buffers(length) {
  const ramp = (offset) => new Float64Array(length).map((_, i) => i + offset + 1);
  const incoming = new Float64Array(length);
  return { outgoing: ramp(rank), incoming, check: () => assert.deepEqual(incoming, ramp(other)) };
}

function pingPong(length) {
  const { outgoing, incoming, check } = buffers(length);
  const run = (count) => {
    for (let i = 0; i < count; i++) {
      if (rank === 0) world.send(outgoing, other);
      world.recv(incoming, other);
      if (rank === 1) world.send(outgoing, other);
    }
  };
  return { run, check, operations: 2 };
}

/** Rank 0 sends a window of messages, then waits for rank 1 to say that they have arrived. */
function isendIrecv() {
  const { outgoing, incoming, check } = buffers(WINDOW);
  const whole = rank === 0 ? outgoing : incoming;
  const slots = Array.from({ length: WINDOW }, (_, i) => whole.subarray(i, i + 1));
  const requests = new Array(WINDOW);
  const receipt = new Float64Array(1);
  const run = (count) => {
    for (let i = 0; i < count; i++) {
      for (let k = 0; k < WINDOW; k++)
        requests[k] = rank === 0 ? world.isend(slots[k], 1) : world.irecv(slots[k], 0);
      waitAll(requests);
      if (rank === 0) world.recv(receipt, 1);
      else world.send(receipt, 0);
    }
  };
  return { run, check: () => rank === 1 && check(), operations: WINDOW };
}

function allreduceScalar() {
  let sum;
  const run = (count) => {
    for (let i = 0; i < count; i++) sum = world.allreduce(rank + 0.25, 'sum');
  };
  return { run, check: () => assert.equal(sum, 1.5) };
}

function allreduceBuffer() {
  const { outgoing, incoming } = buffers(1);
  const run = (count) => {
    for (let i = 0; i < count; i++) world.allreduce(outgoing, 'sum', { out: incoming });
  };
  return { run, check: () => assert.equal(incoming[0], 3) };
}

function object() {
  const message = (id) => ({ id, name: 'particle', mass: 1.5, position: [0.5, 1.5, 2.5] });
  const outgoing = message(rank);
  let incoming;
  const run = (count) => {
    for (let i = 0; i < count; i++) {
      if (rank === 0) world.objects.send(outgoing, other);
      incoming = world.objects.recv(other);
      if (rank === 1) world.objects.send(outgoing, other);
    }
  };
  return { run, check: () => assert.deepEqual(incoming, message(other)), operations: 2 };
}

/** Both the sends and the receives are awaited, beside a 1 ms timer that must keep firing. */
function awaited() {
  const { outgoing, incoming, check } = buffers(1);
  let ticks = 0;
  let elapsed = 0;
  const timer = setInterval(() => ticks++, 1);
  const run = async (count) => {
    const started = performance.now();
    for (let i = 0; i < count; i++) {
      if (rank === 0) await world.isend(outgoing, other);
      await world.irecv(incoming, other);
      if (rank === 1) await world.isend(outgoing, other);
    }
    elapsed += performance.now() - started;
  };
  const checkAll = () => {
    check();
    assert.ok(ticks >= elapsed / 4, `A 1 ms timer fired ${ticks} times in ${elapsed} ms`);
  };
  return { run, check: checkAll, free: () => clearInterval(timer), operations: 2 };
}

/** The share of a core that rank 0 uses while it awaits a message that takes two seconds to come. */
function idleCpu() {
  const { outgoing, incoming, check } = buffers(1);
  const value = async () => {
    world.barrier();
    const [started, usage] = [performance.now(), process.cpuUsage()];
    if (rank === 0) await world.irecv(incoming, 1);
    else world.send(await sleep(2000, outgoing), 0);
    const { user, system } = process.cpuUsage(usage);
    return (100 * (user + system)) / 1000 / (performance.now() - started);
  };
  return { value, check: () => rank === 0 && check() };
}

await mixTypes();
await measure({
  'ping-pong': () => pingPong(1),
  'isend-irecv': isendIrecv,
  'allreduce-scalar': allreduceScalar,
  'allreduce-buffer': allreduceBuffer,
  'bandwidth-1MiB': () => pingPong(2 ** 17),
  'bandwidth-16MiB': () => pingPong(2 ** 21),
  object,
  awaited,
  'idle-cpu': idleCpu,
});
