// Turns a fault in the user's input into one message and a failing exit code, in place of a stack from each rank.
import { init } from 'mpi4node';

class InputError extends Error {}

/** Runs `step` on every rank. If it fails on any, it ends the program with the lowest rank's message. */
export async function inputStep(step) {
  let result;
  let problem;
  try {
    result = await step();
  } catch (error) {
    problem = error.message;
  }
  problem = init().objects.allreduce(problem, (a, b) => a ?? b);
  if (problem) throw new InputError(problem);
  return result;
}

export async function runProgram(main) {
  try {
    await main();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    if (init().rank !== 0) return;
    console.error(error.message);
    process.exitCode = 1;
  }
}

/** The value of a command-line argument that counts something. */
export function wholeNumber(text, name) {
  if (/^\d+$/.test(text)) return Number(text);
  throw new RangeError(`Expected a whole number for ${name} but received ${text}`);
}
