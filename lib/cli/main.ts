#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { build } from './build.js';
import { doctor } from './doctor.js';
import { manifest } from './manifest.js';

const HELP = `Usage: mpi4node <command> [options]

Commands:
  doctor              Say which MPI and launcher are found, and try a job of 2 ranks
    --mpiexec <path>  Try this launcher instead of the mpiexec on PATH
  build               Compile the addons from source against this machine's MPI
    --abi <name>      Only this ABI: openmpi, mpich or standard (repeatable)
    --mpicc <path>    Take the headers from this compiler wrapper (repeatable)

Options:
  -h, --help          Show this text
  -v, --version       Show the version of mpi4node`;

function main(argv: string[]): void {
  const [command, ...args] = argv;
  const list = { type: 'string', multiple: true } as const;
  if (command === undefined || argv.includes('--help') || argv.includes('-h')) console.log(HELP);
  else if (command === '--version' || command === '-v') console.log(manifest().version);
  else if (command === 'build') build(parseArgs({ args, options: { abi: list, mpicc: list } }).values);
  else if (command === 'doctor') doctor(parseArgs({ args, options: { mpiexec: { type: 'string' } } }).values);
  else throw new Error(`Unknown command "${command}". See \`mpi4node --help\`.`);
}

try {
  main(process.argv.slice(2));
} catch (error) {
  console.error(`mpi4node: ${(error as Error).message}`);
  process.exitCode = 1;
}
