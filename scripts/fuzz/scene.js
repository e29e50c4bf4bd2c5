// The live objects of one case. Each is made when it is first needed.
import { writeFileSync } from 'node:fs';
import * as mpi from 'mpi4node';
import { npyFile } from './files.js';

const { types } = mpi;

/** The length of most buffers, so that the arguments of a call usually fit one another. */
export const LENGTH = 4;
/** The tag of the messages that the scene itself sends. */
const OWN_TAG = 11;

const Point = () => types.record({ id: types.int32, at: types.float64.contiguous(2) });
const TASKS = { echo: (x) => x };

function sent(scene) {
  const comm = scene.own(mpi.self().dup());
  comm.bsend(scene.array(), 0, { tag: OWN_TAG });
  return comm;
}

/** How to make an instance of each public class. */
export const MAKERS = {
  Communicator: (s) => s.own(s.base.dup()),
  CartesianCommunicator: (s) =>
    s.own(s.base.cartesian(s.dice.pick([1, 2]), { periodic: !s.hasNoNeighbors && s.dice.chance(0.7) })),
  GraphCommunicator(s) {
    const ranks = s.hasNoNeighbors ? [] : [s.base.rank];
    return s.own(s.base.graph({ sources: ranks, destinations: ranks }));
  },
  Intercommunicator: (s) => s.own(mpi.self().createIntercommunicator(s.world, s.world.rank ^ 1)),
  Objects: (s) => s.get('Communicator').objects,
  Group: (s) => s.get('Communicator').group,
  Message: (s) => sent(s).mprobe(),
  MpiRequest: (s) => sent(s).irecv(s.type.array(LENGTH)),
  PersistentRequest: (s) => s.own(sent(s).recvInit(s.array(), s.dice.pick([0, mpi.PROC_NULL]))),
  Attributes: (s) => s.get(s.dice.pick(['Communicator', 'Datatype'])).attributes.set(s.get('Keyval'), 1),
  Keyval: (s) => s.own(mpi.Keyval.create({ copy: true })),
  Op: (s) => s.own(mpi.Op.create((a) => a)),
  Random: () => mpi.random(1),
  MpiError: () => new mpi.MpiError('MPI_ERR_ARG', 'an example'),
  BasicType: (s) => s.type,
  Datatype: (s) =>
    s.own(s.dice.pick([s.type.contiguous(2), s.type.vector(2, 1, 3), s.type.indexed([1, 1], [2, 0])])),
  RecordType: (s) => s.own(Point()),
  RecordArray: (s) => s.get('RecordType').view(s.memory(new Uint8Array(24 * LENGTH))),
  Span: (s) => s.get('Datatype').over(s.array()),
  ScalarField: (s) => s.get('RecordArray').field('id'),
  ArrayField: (s) => s.get('RecordArray').field('at'),
  Fields: (s) => types.record({ id: Point() }).array(s.type.size).field('id'),
  Window(s) {
    const { base, type } = s;
    const flavor = s.flavor ?? s.dice.pick(['allocate', 'allocateShared', 'create']);
    if (flavor === 'dynamic') return s.own(mpi.Window.dynamic(base));
    if (flavor === 'create') return s.own(mpi.Window.create(base, type.array(2 * LENGTH)));
    return s.own(mpi.Window[flavor](base, type, 2 * LENGTH));
  },
  MpiFile: (s) => s.own(mpi.MpiFile.open(s.base, s.file('bin', new Uint8Array(64)), 'r+'), 'close'),
  Lines: (s) => mpi.readLines(s.base, s.file('txt', 'one\ntwo\n')),
  Pgas: (s) => s.own(mpi.Pgas.create(s.base)),
  PgasLock: (s) => s.get('Pgas').createLock(),
  SymmetricArray: (s) => s.own(s.get('Pgas').allocate(s.type, 2 * LENGTH)),
  SyncToken: (s) => s.get('SymmetricArray').getAsync(s.type.array(LENGTH), 0),
  Distribution: (s) => s.dice.pick([mpi.Distribution.block(), mpi.Distribution.blockCyclic(1)]),
  DistributedVector: (s) => s.own(s.vector()),
  WritableView: (s) => s.get('DistributedVector').slice(0, LENGTH),
  StoredView: (s) => s.get('DistributedVector'),
  View: (s) => s.dice.pick([(v) => v.abs(), (v) => v.slice(), (v) => v])(s.get('DistributedVector')),
  Zip: (s) => mpi.zip(s.get('View'), s.get('DistributedVector')),
  DistributedGrid: (s) => s.own(s.grid()),
  DistributedMap: (s) => s.own(mpi.DistributedMap.create(s.base, { combine: (a) => a })),
  SparseMatrix(s) {
    const diagonal = [0, 1, 2, 3];
    return s.own(mpi.SparseMatrix.fromTriplets(s.base, [LENGTH, LENGTH], diagonal, diagonal, [1, 2, 3, 4]));
  },
  Pool: (s) => s.pool,
  PlacedMatrix: (s) => s.own(s.pool.matrix(s.array(), 2, 2)),
  Split: (s) => s.get('PlacedMatrix').byRows(),
  AllocationDescriptor(s) {
    const descriptor = s.own(s.pool.descriptor(0));
    descriptor.createAllocation(LENGTH * s.type.size);
    return descriptor;
  },
  TaskError: (s) => s.taskError,
  ProgressBar: () => new mpi.ProgressBar(LENGTH),
};

/** Starts a pool on this rank alone. It serves until `stop()` is called. */
export function startPool() {
  return new Promise((resolve, reject) => {
    const fail = () => {
      throw new Error('an example');
    };
    const done = mpi.runPool(mpi.self(), { ...TASKS, fail }, async (pool) => {
      const taskError = await pool.call('fail').catch((error) => error);
      await new Promise((release) => {
        const stop = () => {
          release();
          return done;
        };
        resolve({ pool, taskError, stop });
      });
    });
    done.catch(reject);
  });
}

export class Scene {
  #made = new Map();
  #owned = [];
  /** The arrays that a getter or a callback may detach. */
  arrays = [];
  /** What must be waited for or cancelled when the case ends. */
  requests = [];
  /** Calls that end an epoch that the case may have left open. */
  closing = [];

  /** `base` is the communicator that objects are made on. */
  constructor(dice, base, { pool, taskError }) {
    Object.assign(this, { dice, base, pool, taskError, world: mpi.init(), tasks: TASKS });
    this.type = dice.pick([types.float64, types.float64, types.int32, types.int32, types.uint8, types.int64]);
  }

  /** The case's one instance of a class. */
  get(name) {
    if (!this.#made.has(name)) this.#made.set(name, MAKERS[name](this));
    return this.#made.get(name);
  }

  /** Has `handle` released when the case ends. */
  own(handle, method = 'free') {
    this.#owned.push({ handle, method });
    return handle;
  }

  get handles() {
    if (this.mustKeepHandles) return [];
    return this.#owned.filter(({ method }) => method === 'free').map(({ handle }) => handle);
  }

  /** A number that the case's arrays can hold. */
  element(value = this.dice.below(3)) {
    return this.type === types.int64 ? BigInt(value) : value;
  }

  memory(array) {
    this.arrays.push(array);
    return array;
  }

  array(length = LENGTH) {
    const array = this.type.array(length).fill(this.element(1));
    // An array in steady use has its address remembered, and takes the hot calls' short paths.
    if (this.dice.chance(0.5)) for (let use = 0; use < 13; use++) mpi.copy(array, array);
    return this.memory(array);
  }

  vector() {
    const layout = this.dice.pick([{}, { halo: 1 }, { distribution: this.get('Distribution') }]);
    return mpi.DistributedVector.create(this.base, this.type, LENGTH, { ...layout, fill: this.element(1) });
  }

  grid() {
    return mpi.DistributedGrid.create(this.base, this.type, [LENGTH, LENGTH]);
  }

  /** A path in the current folder that all ranks of `base` share, and no other rank. */
  path(extension) {
    return `${this.base.size > 1 ? 'shared' : `rank${this.world.rank}`}.${extension}`;
  }

  /** Collective. Writes a file, by default a small `.npy` file, and returns its path. */
  file(extension, contents = npyFile("'<f8'", '(2, 2)', 32)) {
    if (this.isFinalized) return this.path(extension);
    this.base.barrier();
    if (this.base.rank === 0) writeFileSync(this.path(extension), contents);
    this.base.barrier();
    return this.path(extension);
  }

  /** Gives `attempt` each call that ends the case. */
  release(attempt) {
    for (const step of this.closing) attempt(step);
    for (const request of this.requests) attempt(() => (request.test() ? request.wait() : request.cancel()));
    for (const { handle, method } of this.#owned.reverse()) attempt(() => handle[method]());
  }
}
