// Knows which of the user's calls is running, by wrapping the methods of the public classes. This file holds all
// that diagnostics assume of those classes.
import { types } from 'node:util';
import {
  BaseCommunicator,
  Communicator,
  classes,
  DistributedGrid,
  DistributedMap,
  DistributedVector,
  Mailbox,
  Message,
  MpiFile,
  MpiRequest,
  Objects,
  Persistent,
  Pgas,
  PgasLock,
  SparseMatrix,
  SteppedRequest,
  StepQueue,
  SymmetricArray,
  Window,
  Zip,
} from './internals.js';
import { callerOf, pathFromUser, plainName } from './stack.js';

// biome-ignore lint/suspicious/noExplicitAny: stands for any method
type Method = (this: any, ...args: any[]) => unknown;

/** The classes whose instances hold memory or ids in MPI until they are freed. */
export const owners = () => [
  Communicator,
  classes.inter,
  Window,
  MpiFile,
  Pgas,
  SymmetricArray,
  PgasLock,
  DistributedVector,
  DistributedGrid,
  DistributedMap,
  SparseMatrix,
];

/** Helpers that the library calls from getters and polls. */
const NOT_A_CALL = /^(constructor|toString|freedError|(assert|check)[A-Z].*)$/;
/** Methods whose function argument is the user's program going on, with calls of its own. */
const RUNS_PROGRAM = /^(with|withFence|withLock|withLockAll|batch|parallelReduction)$/;

/** Private functions that the program's own code resumes. */
const PUBLIC_NAMES: Record<string, string> = { '#stream': 'objects.messages' };

/** The name of an object's class, or of a class. */
export function classNameOf(object: unknown): string {
  if (object instanceof Communicator) return 'Communicator';
  return plainName((typeof object === 'function' ? object : Object(object).constructor)?.name ?? '');
}

function prefixOf(receiver: unknown): string {
  if (receiver === undefined || receiver instanceof BaseCommunicator) return '';
  if (receiver instanceof Objects) return 'objects.';
  return receiver instanceof MpiRequest ? 'request.' : `${classNameOf(receiver)}.`;
}

/** One call of the library. */
export class Call {
  /** Whether the user's code made it. If not, it is a later part of an asynchronous call, or of a plain function. */
  isDirect = false;
  /** Whether it has been left and entered again. */
  isResumed = false;
  private text: string | undefined = undefined;

  constructor(
    readonly method: string,
    public receiver?: unknown,
    private readonly entry?: Method,
  ) {}

  /** Such as "recv" or "Window.fence". Read it while the call runs. */
  get name(): string {
    return prefixOf(this.receiver) + this.method;
  }

  /** Such as "recv at app.js:3:7". The first use must be while the call runs. */
  toString(): string {
    if (this.text !== undefined) return this.text;
    const caller = this.entry && callerOf(this.entry);
    this.isDirect = caller !== undefined;
    const { site, functions } = this.isDirect ? { site: caller, functions: [] } : pathFromUser();
    const name = (site !== undefined && functions.at(-1)) || this.name || 'background work';
    const shown = PUBLIC_NAMES[name] ?? name;
    this.text = site === undefined ? shown : `${shown} at ${site}`;
    return this.text;
  }

  /** A copy to keep, which does not keep the receiver alive. */
  remembered(): Call {
    const text = this.toString();
    return Object.assign(new Call(this.method), { text, isDirect: this.isDirect });
  }
}

/** Hears of calls that no other call made. One that runs the user's program is left and entered again around that. */
export interface CallListener {
  enter?(call: Call): void;
  leave?(call: Call): void;
  /** Before the last `leave`. Returns what the call is to return. */
  returning?(call: Call, result: unknown): unknown;
}

const listeners: CallListener[] = [];
let running: Call | undefined;
/** The nonblocking call whose next step is being taken, inside whatever call is running. */
let stepping: Call | undefined;

/** The call that started each request. */
export const origins = new WeakMap<object, Call>();

/** The call that the program is inside, if that is a method. */
export const runningCall = (): Call | undefined => running;

/** The call on whose behalf MPI is being used now. */
export const actingCall = (): Call => stepping ?? running ?? new Call('');

function enter(call: Call): void {
  running = call;
  for (const listener of listeners) listener.enter?.(call);
}

function leave(call: Call): void {
  for (const listener of listeners) listener.leave?.(call);
  running = undefined;
}

function outside(call: Call, program: Method): Method {
  const resumed: Method = function (...args) {
    // A lock may run the program later, from the event loop.
    if (running !== call) return program.apply(this, args);
    leave(call);
    try {
      return program.apply(this, args);
    } finally {
      call.isResumed = true;
      enter(call);
    }
  };
  // The library tells the two kinds of function apart.
  return types.isAsyncFunction(program) ? async (...args) => resumed(...args) : resumed;
}

/** Puts what `make` makes of a method in its place. */
export function wrap(holder: object, name: string, make: (inner: Method) => Method): void {
  const inner = Reflect.get(holder, name) as Method;
  if (typeof inner !== 'function') throw new Error(`The library has no method ${name} to watch`);
  Object.defineProperty(holder, name, { value: Object.defineProperty(make(inner), 'name', { value: name }) });
}

function watchMethod(holder: object, name: string): void {
  const runsProgram = RUNS_PROGRAM.test(name);
  wrap(holder, name, (inner) => {
    const entry: Method = function (...args) {
      if (running !== undefined) return inner.apply(this, args);
      const call = new Call(name, this, entry);
      enter(call);
      try {
        const given = runsProgram
          ? args.map((arg) => (typeof arg === 'function' ? outside(call, arg) : arg))
          : args;
        let result = inner.apply(this, given);
        for (const listener of listeners) if (listener.returning) result = listener.returning(call, result);
        return result;
      } finally {
        leave(call);
      }
    };
    return entry;
  });
}

function watchClasses(): void {
  const holders = new Set<object>();
  for (const type of [...owners(), classes.cartesian, classes.graph, Objects, Message, Zip]) {
    for (let at = type; at !== Function.prototype; at = Object.getPrototypeOf(at))
      holders.add(at).add(at.prototype);
  }
  for (const holder of holders) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(holder)))
      if (typeof value === 'function' && !NOT_A_CALL.test(name)) watchMethod(holder, name);
  }
  for (const name of ['wait', 'test', 'cancel']) watchMethod(MpiRequest.prototype, name);
  watchMethod(Persistent.prototype, 'start');
}

/** Has each later step of a nonblocking call count as that call's. */
export function followSteps(): void {
  const remember = (inner: Method): Method =>
    function (...args) {
      const request = inner.apply(this, args) as object;
      if (request instanceof SteppedRequest && !request.finished)
        origins.set(request, actingCall().remembered());
      return request;
    };
  wrap(StepQueue.prototype, 'start', remember);
  wrap(SteppedRequest.prototype, 'begin', remember);
  const actingFor = (inner: Method): Method =>
    function (...args) {
      const outer = stepping;
      stepping = origins.get(args[0] ?? this) ?? outer;
      try {
        return inner.apply(this, args);
      } finally {
        stepping = outer;
      }
    };
  wrap(SteppedRequest.prototype, 'drive', actingFor);
  wrap(Mailbox.prototype, 'hand', actingFor);
}

/** Tells `listener` of every call from now on. */
export function watchCalls(listener: CallListener): void {
  if (listeners.push(listener) === 1) watchClasses();
}
