// One case: a call with spoiled arguments or a damaged file, then some use of what came of it.
import { inspect } from 'node:util';
import * as mpi from 'mpi4node';
import { argumentsFor } from './arguments.js';
import { damagedMatrix, damagedNpy } from './files.js';
import { Saboteur } from './hostile.js';
import { mustSkip, prepare } from './rules.js';
import { flawOf } from './verdict.js';

const EXPORTS = { ...mpi };
const SHOWN = { depth: 2, breakLength: Infinity, maxArrayLength: 6, maxStringLength: 40, compact: true };

function show(value) {
  try {
    if (value?.free && !(value instanceof mpi.Datatype)) return `<${value.constructor.name}>`;
    return inspect(value, SHOWN).slice(0, 200);
  } catch {
    return '(cannot be shown)';
  }
}

function invoke({ owner, key, kind }, subject, args) {
  if (kind === 'constructor') return new EXPORTS[owner](...args);
  if (kind === 'get') return subject[key];
  if (kind === 'set') {
    // Predefined types outlive the case.
    const before = subject[key];
    subject[key] = args[0];
    if (subject.flags?.predefined) subject[key] = before;
    return undefined;
  }
  return subject[key](...args);
}

function subjectOf(scene) {
  const { owner, kind } = scene.target;
  if (owner === '') return mpi;
  return /function|static|constructor/.test(kind) ? EXPORTS[owner] : scene.get(owner);
}

/** A wrong value may be accepted by one call and do its harm in the next. */
async function useResult(scene, result) {
  if (result instanceof mpi.MpiRequest) {
    if (result.start) scene.own(result);
    else if (result.test() || (!result.cancel() && !/send|swap/.test(scene.target.name)) || result.done)
      result.wait();
    return;
  }
  if (typeof result !== 'object' || result === null) return;
  inspect(result);
  const isShared = [mpi.init(), mpi.self(), scene.pool].includes(result);
  if (result.free && !isShared) scene.own(result, result.close ? 'close' : 'free');
  if (result instanceof mpi.Datatype) {
    const memory = new Uint8Array(256);
    void result.flags;
    if (result.size <= memory.length)
      mpi.self().sendrecv(result.commit().over(memory), 0, mpi.types.byte.over(new Uint8Array(2 ** 16)), 0);
  } else if (result instanceof mpi.SparseMatrix) scene.own(result.transpose());
  else if (result.toArray && result.materialize) result.toArray();
  else await result.next?.();
  await result.return?.();
}

/** Runs the steps of a case, and collects what is wrong with the errors that they throw. */
class Trial {
  findings = [];
  succeeded = false;

  judge(error) {
    const flaw = flawOf(error);
    if (flaw) this.findings.push({ flaw, detail: `${error?.stack ?? show(error)}`.slice(0, 1500) });
  }

  async run(scene, call) {
    try {
      let result = call();
      if (result instanceof Promise) result = await result;
      this.succeeded = true;
      await useResult(scene, result);
    } catch (error) {
      this.judge(error);
    }
    scene.saboteur.isArmed = false;
    if (scene.isFinalized) return this;
    scene.release((step) => {
      try {
        step();
      } catch (error) {
        this.judge(error);
      }
    });
    return this;
  }
}

/** Calls the scene's target. `announce` hears what is about to be done. */
export async function callCase(scene, announce) {
  const { target, dice } = scene;
  const saboteur = new Saboteur(scene);
  scene.saboteur = saboteur;
  if (!scene.isFinalized) prepare(scene);
  const subject = subjectOf(scene);
  const call = argumentsFor(scene, dice.pick(target.signatures));
  const { args } = call;
  if (scene.first) args[0] = scene.first;
  if (!scene.isFinalized) saboteur.attack(call);
  const notes = [...saboteur.notes, ...(saboteur.later ?? []).map((value) => `to ${show(value)}`)];
  announce(
    `${target.name}(${args.map(show).join(', ')})${notes.length > 0 ? `, where ${notes.join(' ')}` : ''}`,
  );
  let isSkipped = false;
  const trial = await new Trial().run(scene, () => {
    isSkipped = mustSkip(scene, subject, args);
    if (isSkipped) return undefined;
    saboteur.isArmed = true;
    const result = invoke(target, subject, args);
    // Every rank must hear of a bad option, so some calls report it through their request.
    if (saboteur.mustRefuse && scene.target.owner === 'MpiFile') result?.wait?.();
    // Taking a buffer from under a pending request ends the job, as documented.
    if (result instanceof mpi.MpiRequest) saboteur.isArmed = false;
    return result;
  });
  trial.succeeded &&= !isSkipped;
  if (trial.succeeded && saboteur.mustRefuse)
    trial.findings.push({ flaw: `${saboteur.mustRefuse} was accepted` });
  return trial;
}

const READERS = {
  'DistributedVector.load': (s, path) =>
    mpi.DistributedVector.load(s.base, path, s.dice.pick([{}, { type: s.type }])),
  'DistributedGrid.load': (s, path) => mpi.DistributedGrid.load(s.base, path),
  'Pool.load': (s, path) => s.pool.load(path),
  'SparseMatrix.load': (s, path) => mpi.SparseMatrix.load(s.base, path),
};

/** The readers, as targets. Matrix Market has one and `.npy` three, so the first counts thrice. */
export const FILE_TARGETS = [...Object.keys(READERS), 'SparseMatrix.load', 'SparseMatrix.load'].map(
  (reader) => ({
    name: `damaged file: ${reader}`,
    reader,
    owner: 'Distributed',
  }),
);

/** Loads a damaged file. */
export function fileCase(scene, announce) {
  const { reader } = scene.target;
  const isMatrix = reader === 'SparseMatrix.load';
  const bytes = (isMatrix ? damagedMatrix : damagedNpy)(scene.dice);
  const path = scene.file(isMatrix ? 'mtx' : 'npy', bytes);
  scene.saboteur = {};
  announce(`${reader} of ${bytes.length} bytes: ${JSON.stringify(bytes.toString('latin1', 0, 200))}`);
  return new Trial().run(scene, () => READERS[reader](scene, path));
}
