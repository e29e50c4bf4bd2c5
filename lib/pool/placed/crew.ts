// Rank 0's commands to the workers' depots. A worker carries them out in order, between its tasks.
import type { Communicator } from '../../comm/communicator.js';
import { MpiRequest } from '../../runtime/request.js';
import type { AttachedRegion } from '../../window/target.js';
import type { Window } from '../../window/window.js';
import type { Dispatcher } from '../dispatcher.js';
import { Tag } from '../link.js';
import { type Report, reportOf, revive } from '../task-error.js';
import { type Course, runSoon } from './course.js';
import { type Block, type Depot, ELEMENTS } from './depot.js';
import type { Courier } from './transfer.js';

type Verb = 'pause' | 'resume' | 'expose' | 'leave' | 'carry' | 'fetch' | 'describe' | 'load' | 'drop';
type Command = { verb: Verb; args: unknown[]; wantsAnswer: boolean };
type Answer = { value?: unknown; report?: Report };

const COMMAND = { tag: Tag.command };
const ANSWER = { tag: Tag.answer };

function obey(depot: Depot, { verb, args, wantsAnswer }: Command): Answer {
  try {
    return { value: (depot[verb] as (...args: unknown[]) => unknown)(...args) ?? null };
  } catch (error) {
    if (!wantsAnswer) throw error;
    return { report: reportOf(error) };
  }
}

/** Carries out rank 0's commands, until it sends null. */
export async function serveCommands({ objects }: Communicator, depot: Depot): Promise<void> {
  for (;;) {
    const command: Command | null =
      depot.attending > 0 ? objects.recv(0, COMMAND) : await objects.irecv<Command | null>(0, COMMAND);
    if (command === null) return;
    const answer = obey(depot, command);
    if (command.wantsAnswer) objects.send(answer, 0, ANSWER);
  }
}

export class Crew {
  readonly window: Window<Uint8Array>;
  readonly workers: readonly number[];
  private serial = 0;
  private isDismissed = false;
  /** Ends when the workers are free for the next transfer. */
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly comm: Communicator,
    readonly dispatcher: Dispatcher,
    /** Rank 0's own, which is the worker's if there is no other rank. */
    private readonly depot: Depot,
  ) {
    this.window = depot.window;
    this.workers = dispatcher.workers;
  }

  /** A number that nothing else in this pool has. */
  newId(): number {
    return ++this.serial;
  }

  /** Gives a command that has no answer. */
  tell<V extends Verb>(rank: number, verb: V, ...args: Parameters<Depot[V]>): void {
    if (this.isDismissed) return;
    const command = { verb, args, wantsAnswer: false };
    if (rank === 0) obey(this.depot, command);
    else this.comm.objects.isend(command, rank, COMMAND);
  }

  /** Gives each rank a command. Waits for all answers, and then throws the first error. */
  *ask<V extends Verb>(
    verb: V,
    orders: readonly (readonly [number, ...Parameters<Depot[V]>])[],
  ): Course<ReturnType<Depot[V]>[]> {
    const { objects } = this.comm;
    const answers = (yield orders.map(([rank, ...args]) => {
      const command = { verb, args, wantsAnswer: true };
      if (rank === 0) return MpiRequest.of(obey(this.depot, command));
      objects.isend(command, rank, COMMAND);
      return objects.irecv(rank, ANSWER);
    })) as Answer[];
    return answers.map(({ value, report }, i) => {
      if (report === undefined) return value as ReturnType<Depot[V]>;
      const message = `${report.message} (on rank ${orders[i][0]})`;
      throw revive({ ...report, message, stack: report.stack.replace(report.message, () => message) });
    });
  }

  /** Runs `use` while `blocks` are attached to the window and their workers attend to it. */
  *exposing<T>(
    blocks: readonly Block[],
    use: (regionOf: (block: Block) => AttachedRegion) => Course<T>,
  ): Course<T> {
    const byRank = new Map<number, Block[]>();
    for (const block of blocks) byRank.set(block.rank, [...(byRank.get(block.rank) ?? []), block]);
    try {
      const regions = (yield* this.ask('expose', [...byRank])).flat();
      const byBlock = new Map([...byRank.values()].flat().map((block, i) => [block, regions[i]]));
      return yield* use((block) => byBlock.get(block) as AttachedRegion);
    } finally {
      for (const rank of byRank.keys()) this.tell(rank, 'leave');
    }
  }

  /** Moves runs of an exposed `block` as messages, unless it is rank 0's own. */
  courierOf({ rank, id }: Block): Courier | undefined {
    if (rank === 0) return undefined;
    return (call, elements, offset) => {
      this.tell(rank, 'carry', call, id, offset, elements.length);
      if (call === 'put') this.comm.send(elements, rank, ELEMENTS);
      else this.comm.recv(elements, rank, ELEMENTS);
    };
  }

  /** Runs `course` once no worker is inside a task. A one-sided call would block rank 0 until it had left it. */
  betweenTasks<T>(course: Course<T>): Promise<T> {
    const result = this.turn.then(() => runSoon(this.paused(course)));
    this.turn = result.catch(() => {});
    return result;
  }

  private *paused<T>(course: Course<T>): Course<T> {
    try {
      yield* this.ask(
        'pause',
        this.workers.map((rank) => [rank] as const),
      );
      return yield* course;
    } finally {
      for (const rank of this.workers) this.tell(rank, 'resume');
    }
  }

  /** Ends the workers' command loops. */
  dismiss(): void {
    this.isDismissed = true;
    for (const rank of this.workers) if (rank !== 0) this.comm.objects.isend(null, rank, COMMAND);
  }
}
