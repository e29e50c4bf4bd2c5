// A thread that ends its rank when a case hangs or hogs memory.
import { writeSync } from 'node:fs';
import { workerData } from 'node:worker_threads';

const { beats, seconds } = workerData;
const TICK_MS = 100;
const MAX_RESIDENT_BYTES = 2 ** 31;

function end(reason) {
  writeSync(2, `watchdog: ${reason}\n`);
  process.kill(process.pid, 'SIGKILL');
}

let [last, ticks] = [-1, 0];
setInterval(() => {
  const now = Atomics.load(beats, 0);
  [last, ticks] = [now, now === last ? ticks + 1 : 0];
  if (ticks * TICK_MS > seconds * 1000) end(`the case has not ended after ${seconds} s`);
  if (process.memoryUsage.rss() > MAX_RESIDENT_BYTES) end('the rank holds more than 2 GiB');
}, TICK_MS);
