// Turns this rank's calls, waits and messages into Trace Events, and adds up their times.
import { performance } from 'node:perf_hooks';
import type { Call } from '../calls.js';
import { state, type Traffic } from '../internals.js';
import { ROOTED, scopes } from '../scopes.js';
import { now } from './clock.js';
import type { Output } from './output.js';
import type { Totals } from './summary.js';

/** A shorter call that gave MPI nothing, such as a read of one element, is only counted. */
const SHORTEST_CALL_US = 20;
/** Polls that the program's own work keeps further apart than this are separate waits. */
const LONGEST_GAP_US = 50;
/** The same, for polls between which the event loop slept. */
const LONGEST_WAKING_US = 500;
/** Before a call that may never return, events are written out, as long as that happens only this often on average. */
const FLUSH_EVERY_US = 1000;
const FLUSH_BURST_US = 200 * FLUSH_EVERY_US;

const idleTime = (): number => performance.nodeTiming.idleTime * 1000;
const rounded = (time: number): number => Math.round(time * 1000) / 1000;

/** This rank's row of the trace. */
export class Timeline {
  readonly totals: Totals = { elapsed: 0, messages: 0, bytes: 0, calls: {} };
  private readonly began = now();
  private readonly place = `"pid":${state.rank},"tid":0`;
  private call: Call | undefined;
  private callStart = 0;
  /** Whether the running call's beginning is in the trace. */
  private isOpen = false;
  private bytes = 0;
  private peer = '';
  private waitStart = 0;
  private waitEnd = 0;
  private idleAtPoll = 0;
  private flushDebt = 0;

  constructor(private readonly output: Output) {}

  private event(phase: string, name: string, time: number, rest = ''): void {
    this.output.add(`{"ph":"${phase}","name":"${name}",${this.place},"ts":${rounded(time)}${rest}}`);
  }

  private spend(name: string, time: number, count: number): void {
    this.totals.calls[name] ??= { time: 0, count: 0 };
    this.totals.calls[name].time += time;
    this.totals.calls[name].count += count;
  }

  enter(call: Call): void {
    this.endWait();
    this.call = call;
    this.isOpen = false;
    this.bytes = 0;
    this.peer = '';
    this.callStart = now();
  }

  leave(call: Call): void {
    const end = now();
    const { name } = call;
    const time = end - this.callStart;
    this.spend(name, time, call.isResumed ? 0 : 1);
    if (time >= SHORTEST_CALL_US) this.open();
    if (this.isOpen)
      this.event(
        'E',
        name,
        end,
        this.bytes || this.peer ? `,"args":{"bytes":${this.bytes}${this.peer}}` : '',
      );
    this.call = undefined;
  }

  private open(): void {
    if (this.call === undefined || this.isOpen) return;
    this.isOpen = true;
    this.event('B', this.call.name, this.callStart);
  }

  /** Writes out all that is known, the running call included. */
  flush(): void {
    this.open();
    this.output.flush();
  }

  /** Call before MPI gets something that may wait for another rank. */
  mayBlock(): void {
    if (this.isOpen) return;
    const time = now();
    this.open();
    if (this.flushDebt > time) return;
    this.flushDebt = Math.max(this.flushDebt, time - FLUSH_BURST_US) + FLUSH_EVERY_US;
    this.output.flush();
  }

  /** Runs a poll. Outside any call, it belongs to an await or to a function such as `waitAll`. */
  poll(run: () => void): void {
    if (this.call !== undefined) {
      this.mayBlock();
      run();
      return;
    }
    const start = now();
    let gap = start - this.waitEnd;
    let longest = LONGEST_GAP_US;
    if (gap > longest) {
      const idle = idleTime();
      if (idle > this.idleAtPoll) [gap, longest] = [gap - (idle - this.idleAtPoll), LONGEST_WAKING_US];
      this.idleAtPoll = idle;
    }
    if (gap > longest) this.endWait();
    this.waitStart ||= start;
    run();
    this.waitEnd = now();
  }

  private endWait(): void {
    if (this.waitStart === 0) return;
    const time = Math.max(0, this.waitEnd - this.waitStart);
    this.spend('waiting', time, 0);
    if (time >= SHORTEST_CALL_US) this.event('X', 'waiting', this.waitStart, `,"dur":${rounded(time)}`);
    this.waitStart = 0;
  }

  /** A slice of no length, to which an arrow can be tied. */
  private mark(name: string, time: number, args: string): void {
    this.event('X', name, time, `,"dur":0.001,"args":{${args}}`);
  }

  /** Notes an operation that MPI is about to get. Messages are marked by `sent` and `received`. */
  operation({ kind, name, scope, peer, bytes }: Traffic): void {
    if (kind === 'send') {
      this.totals.messages++;
      this.totals.bytes += bytes;
    }
    const rank = (kind === 'access' ? scopes.windows : scopes.comms).get(scope)?.peers[peer];
    const role = kind !== 'collective' ? 'peer' : ROOTED.has(name) && 'root';
    const other = rank !== undefined && role ? `,"${role}":${rank}` : '';
    if (this.call === undefined) {
      if (kind === 'collective' || kind === 'access') this.mark(name, now(), `"bytes":${bytes}${other}`);
      return;
    }
    this.mayBlock();
    if (kind !== 'receive') this.bytes += bytes;
    this.peer ||= other;
  }

  /** Counts bytes of the running call that are not in `Traffic`. */
  carry(bytes: number): void {
    this.bytes += bytes;
  }

  /** Marks one end of a message, and returns the time. */
  message(name: 'sent' | 'received', peer: number | undefined, tag: number, bytes: number): number {
    this.open();
    const time = now();
    this.mark(name, time, `"peer":${peer ?? null},"tag":${tag},"bytes":${bytes}`);
    return time;
  }

  /** Ties one end of an arrow to the mark at `time`. */
  arrow(end: 's' | 'f', id: number, time: number): void {
    this.event(end, 'message', time, `,"cat":"message","id":${id}${end === 'f' ? ',"bp":"e"' : ''}`);
  }

  /** Marks the end of the program. What follows is not counted. */
  end(how: 'exit' | 'failure'): Totals {
    this.open();
    this.endWait();
    const time = now();
    const totals = structuredClone({ ...this.totals, elapsed: time - this.began });
    this.event('i', how, time, `,"s":"t","args":${JSON.stringify(totals)}`);
    return totals;
  }
}
