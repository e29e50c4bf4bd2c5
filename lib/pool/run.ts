import { agree } from '../comm/agree.js';
import { type Communicator, checkCommunicator } from '../comm/communicator.js';
import { checkFunction, invalid } from '../runtime/arguments.js';
import { failJob } from '../runtime/failure.js';
import { Window } from '../window/window.js';
import { Dispatcher } from './dispatcher.js';
import { Crew, serveCommands } from './placed/crew.js';
import { Depot } from './placed/depot.js';
import { Pool, type Tasks } from './pool.js';
import { serveTasks, type Task } from './worker.js';

function namesOf(tasks: unknown): string[] {
  if (typeof tasks !== 'object' || tasks === null || Array.isArray(tasks))
    throw invalid('tasks', 'an object of functions', tasks);
  for (const [name, task] of Object.entries(tasks)) checkFunction(task, `tasks.${name}`);
  return Object.keys(tasks).sort();
}

/** Collective. The tasks' names, in the order that numbers them. */
function agreeOnTasks(comm: Communicator, tasks: unknown, main: unknown): string[] {
  const names = agree(comm, () => {
    if (comm.rank === 0) checkFunction(main, 'main');
    return namesOf(tasks);
  });
  const [first, own] = [comm.objects.bcast(names), names].map((list) => JSON.stringify(list));
  agree(comm, () => {
    if (first !== own) throw new RangeError(`Expected rank 0's names ${first} for tasks but received ${own}`);
  });
  return names;
}

const lost = (error: unknown): never => failJob('failed as a worker of a pool', error);

/**
 * Collective. Rank 0 runs `main` and gets its result; the other ranks run the tasks that it asks for, and get
 * undefined. A single rank does both. If `main` throws, the workers return and rank 0 rethrows.
 */
export async function runPool<T extends Tasks, R>(
  comm: Communicator,
  tasks: T,
  main: (pool: Pool<T>) => R | PromiseLike<R>,
): Promise<R | undefined> {
  const shared = checkCommunicator(comm).internal();
  const names = agreeOnTasks(shared, tasks, main);
  const table = names.map((name) => checkFunction(tasks[name], `tasks.${name}`).bind(tasks) as Task);
  const own = shared.dup();
  let depot: Depot | undefined;
  try {
    depot = new Depot(own, Window.dynamic(own));
    if (own.rank !== 0) {
      await Promise.all([serveTasks(own, table, depot), serveCommands(own, depot)]).catch(lost);
      return undefined;
    }
    const serving = own.size === 1 && serveTasks(own, table, depot).catch(lost);
    const dispatcher = new Dispatcher(own);
    const crew = new Crew(own, dispatcher, depot);
    let threw = true;
    try {
      const result = await main(new Pool(names, dispatcher, crew));
      threw = false;
      return result;
    } finally {
      await dispatcher.close(threw);
      crew.dismiss();
      await serving;
    }
  } finally {
    depot?.close();
    own.free();
  }
}
