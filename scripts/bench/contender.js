// A program that stays alive, asleep, and does one step each time it is given its turn.
// The latency between two cores can triple from one second to the next, so samples that are compared
// must be taken within milliseconds of each other, which programs run one after another cannot do.
import { execFileSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { launchPrograms, succeeded } from '../test/launch.js';
import { TIMING } from './tools.js';

const RANKS = 2;
const ENV = {
  OMPI_MCA_btl: 'self,vader', // network transports are unused on one host, and can add a second to each start
  // mpi4node turns off single-copy transfers, which changes bandwidth. The peers get the same transport.
  OMPI_MCA_smsc: '^cma,xpmem,knem',
  OMPI_MCA_btl_vader_single_copy_mechanism: 'none',
  PYTHONPATH: TIMING,
  OMP_NUM_THREADS: '1',
  OPENBLAS_NUM_THREADS: '1',
  OPENBLAS_CORETYPE: undefined,
  OPENBLAS_L2_SIZE: undefined,
};

/**
 * Starts `command` on the rows `names`. For each in order, call `advance()` to set it up and warm it up,
 * `sample()` any number of times, and `advance()` to check it. Then call `end()`.
 */
export async function startContender(command, names, { mpiexec, scratch, seconds }) {
  const folder = mkdtempSync(join(scratch, 'turns-'));
  const paths = Array.from({ length: RANKS }, (_, rank) => join(folder, String(rank)));
  execFileSync('mkfifo', paths);
  const pipes = paths.map((path) => openSync(path, 'r+'));

  const stdout = new PassThrough();
  const lines = createInterface({ input: stdout })[Symbol.asyncIterator]();
  const onOutput = (text, stream) => stream === 'stdout' && stdout.write(text);
  const program = { ranks: RANKS, command: [...command, folder, String(seconds), ...names] };
  const options = { mpiexec, dedicated: true, env: ENV, timeout: 1_800_000, onOutput };
  const job = launchPrograms([program], options).finally(() => stdout.end());

  const reply = async () => {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (line.value.startsWith('value ')) return Number(line.value.slice('value '.length));
    }
    succeeded(await job);
    throw new Error(`${command.join(' ')} ended before it had measured ${names.join(', ')}`);
  };
  const send = (letter) => {
    for (const pipe of pipes) writeSync(pipe, letter);
  };
  const turn = (letter) => () => {
    send(letter);
    return reply();
  };
  const end = async () => {
    send('a');
    succeeded(await job);
    for (const pipe of pipes) closeSync(pipe);
  };
  await reply();
  return { advance: turn('a'), sample: turn('s'), end };
}
