// Counts what one rank gives to MPI, and the memory that it takes meanwhile.
import { observe } from 'mpi4node';

/** The most that a quantity has stood above its lowest earlier value. A garbage collection lowers that floor. */
class Rise {
  floor = Number.POSITIVE_INFINITY;
  peak = 0;

  sample(value) {
    this.floor = Math.min(this.floor, value);
    this.peak = Math.max(this.peak, value - this.floor);
  }
}

/** What each counter is called in the report. */
export const COUNTERS = {
  messages: 'Messages',
  bytes: 'Message bytes',
  collectives: 'Collectives',
  collectiveBytes: 'Collective bytes',
  buffers: 'Buffers',
  heap: 'JS heap',
};

/** Runs `work` on a rank of `comm`, and returns the counters. Traffic counts in the direction that has more. */
export async function meter(comm, work) {
  const [sent, received, collective] = [0, 1, 2].map(() => ({ count: 0, bytes: 0 }));
  const [buffers, heap] = [new Rise(), new Rise()];
  const add = (tally, bytes) => {
    tally.count++;
    tally.bytes += bytes;
  };
  const sample = () => {
    const { arrayBuffers, heapUsed } = process.memoryUsage();
    buffers.sample(arrayBuffers);
    heap.sample(heapUsed);
  };
  const stop = observe({
    began({ kind, name, peer, bytes }) {
      // The hook tells this rank's contribution, and a gather brings one from every rank.
      const gathers = name.startsWith('allgather') || (name.startsWith('gather') && peer === comm.rank);
      if (kind === 'collective') add(collective, gathers ? bytes * comm.size : bytes);
      else if (kind !== 'receive') add(sent, bytes);
      if (kind === 'collective') sample();
    },
    ended({ kind }, arrival) {
      if (kind !== 'receive' || arrival?.bytes === undefined) return;
      add(received, arrival.bytes);
      sample();
    },
  });
  sample();
  try {
    await work();
    sample();
  } finally {
    stop();
  }
  return {
    messages: Math.max(sent.count, received.count),
    bytes: Math.max(sent.bytes, received.bytes),
    collectives: collective.count,
    collectiveBytes: collective.bytes,
    buffers: buffers.peak,
    heap: heap.peak,
  };
}
