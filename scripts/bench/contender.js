// A program that stays alive, asleep, and does one step each time it is given its turn.
// The latency between two cores can triple from one second to the next, so samples that are compared
// must be taken within milliseconds of each other, which programs run one after another cannot do.
import { execFileSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { launcher, launchPrograms, succeeded } from '../test/launch.js';
import { TIMING } from './tools.js';

const RANKS = 2;
const ENV = {
  // mpi4node turns off single-copy transfers, which changes bandwidth. The peers get the same transport.
  OMPI_MCA_smsc: '^cma,xpmem,knem',
  OMPI_MCA_btl_self_flags: 'send,inplace',
  OMPI_MCA_pml_ob1_max_rdma_per_request: '0',
  PYTHONPATH: TIMING,
  OMP_NUM_THREADS: '1',
  OPENBLAS_NUM_THREADS: '1',
  OPENBLAS_CORETYPE: undefined,
  OPENBLAS_L2_SIZE: undefined,
};

const environment = ({ mpiexec, twoHosts, sharedMemory }) => ({
  ...ENV,
  OMPI_MCA_btl: twoHosts ? 'self,tcp' : 'self,vader', // unused transports can add a second to each start
  OMPI_MCA_osc: launcher(mpiexec).major < 5 ? '^ucx,rdma' : '^ucx', // the windows that mpi4node chooses
  MPI4NODE_SHARED_MEMORY: sharedMemory ? undefined : '0',
});

/**
 * Starts `command` on the rows `names`. For each in order, call `advance()` to set it up and warm it up,
 * `sample()` any number of times, and `advance()` to check it and get its digest. Then call `end()`.
 */
export async function startContender(command, names, settings) {
  const { mpiexec, twoHosts, scratch, seconds } = settings;
  const folder = mkdtempSync(join(scratch, 'turns-'));
  const paths = Array.from({ length: RANKS }, (_, rank) => join(folder, String(rank)));
  execFileSync('mkfifo', paths);
  const pipes = paths.map((path) => openSync(path, 'r+'));

  const stdout = new PassThrough();
  const lines = createInterface({ input: stdout })[Symbol.asyncIterator]();
  const onOutput = (text, stream) => stream === 'stdout' && stdout.write(text);
  const program = { ranks: RANKS, command: [...command, folder, String(seconds), ...names] };
  const options = {
    mpiexec,
    twoHosts,
    dedicated: true,
    env: environment(settings),
    timeout: 1_800_000,
    onOutput,
  };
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
