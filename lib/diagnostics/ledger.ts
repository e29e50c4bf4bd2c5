// Pairs each receive with its send. A sender posts a note before each message. MPI keeps the order of the messages
// that share a communicator, source and tag, and gives them to the receives in the order in which those were posted.
import { ANY_SOURCE, ANY_TAG, type Arrival, observe, type Traffic } from './internals.js';
import { scopes } from './scopes.js';
import { listen, post, pump } from './side.js';

/** What each mode adds to a note, or keeps of a receive, under its own name. */
type Remarks = Record<string, unknown>;

/** A message, as its sender tells of it. */
export interface Note extends Arrival {
  readonly key: string;
  /** The sender's rank in the world. */
  from: number;
  readonly remarks: Remarks;
}

/** A mode's part in the pairing. `S` travels with the note, and `R` stays with the receive. */
export interface Reader<S, R> {
  sending(traffic: Traffic, dest: number): S;
  posting?(traffic: Traffic): R;
  /** When the receive has ended. `posted` is what `posting` gave. */
  receiving?(traffic: Traffic, posted: R | undefined, outcome: Arrival): R;
  paired(note: Note, sent: S, traffic: Traffic, kept: R): void;
}

interface Receipt {
  readonly traffic: Traffic;
  readonly key: string;
  readonly order: number;
  readonly remarks: Remarks;
  arrival?: Arrival;
}

/** The notes and ended receives of one communicator, source and tag that have yet to be paired. */
interface Channel {
  readonly notes: Note[];
  readonly receipts: Receipt[];
}

/** A note is sent first, so it is hardly ever behind its message. */
const PUMPS_FOR_NOTE = 20;

const readers = new Map<string, Reader<unknown, unknown>>();
const channels = new Map<string, Channel>();
/** Channels that wait for an earlier receive to end, which could have got their next message. */
const stalled = new Set<string>();
const receipts = new Map<Traffic, Receipt>();
/** Receives under way, oldest first, by what they ask for. */
const posted = new Map<string, Set<Receipt>>();
let postings = 0;

const nameOf = (key: string, source: number, tag: number): string => `${key} ${source} ${tag}`;

/** The oldest receive of each pattern that accepts such a message. */
function takersOf(key: string, { source, tag }: Arrival): Receipt[] {
  if (posted.size === 0) return [];
  return [source, ANY_SOURCE]
    .flatMap((from) =>
      [tag, ANY_TAG].map(
        (marked) =>
          posted
            .get(nameOf(key, from, marked))
            ?.values()
            .next().value,
      ),
    )
    .filter((receipt) => receipt !== undefined);
}

function channelOf(name: string): Channel {
  const channel = channels.get(name) ?? { notes: [], receipts: [] };
  channels.set(name, channel);
  return channel;
}

function pair(name: string): void {
  const channel = channelOf(name);
  stalled.delete(name);
  while (channel.notes.length > 0 && channel.receipts.length > 0) {
    const [{ key, order, traffic, remarks, arrival }, note] = [channel.receipts[0], channel.notes[0]];
    if (takersOf(key, note).some((other) => other.order < order)) return void stalled.add(name);
    channel.receipts.shift();
    // Other native code can send on the same communicator, without notes.
    if (arrival?.bytes !== note.bytes) continue;
    channel.notes.shift();
    for (const [mode, reader] of readers) reader.paired(note, note.remarks[mode], traffic, remarks[mode]);
  }
  if (channel.notes.length + channel.receipts.length === 0) channels.delete(name);
}

/** The notes of the messages that no receive has finished with. */
export function* unreceived(): Iterable<Note> {
  for (const { notes, receipts } of channels.values()) yield* notes.slice(receipts.length);
}

/** Whether a message has been sent that a receive under way accepts, so that it is moving. */
export function isReceiving(): boolean {
  for (const { notes, receipts } of channels.values()) {
    const note = notes[receipts.length];
    if (note && takersOf(note.key, note).some(({ traffic }) => !traffic.isClaim)) return true;
  }
  return false;
}

/** MPI does not say which message was too long for a receive. */
function cutMessage({ key, traffic: { peer, tag, bytes } }: Receipt): Arrival | undefined {
  for (let pumps = 0; pumps < PUMPS_FOR_NOTE; pumps++) pump();
  for (const note of unreceived()) {
    const fits = (peer === ANY_SOURCE || peer === note.source) && (tag === ANY_TAG || tag === note.tag);
    if (note.key === key && fits && note.bytes > bytes) return note;
  }
  return undefined;
}

function began(traffic: Traffic): void {
  const { kind, peer, tag, bytes } = traffic;
  const scope = kind === 'send' || kind === 'receive' ? scopes.comms.get(traffic.scope) : undefined;
  if (scope === undefined) return;
  const { key } = scope;
  const remarks: Remarks = {};
  if (kind === 'send') {
    for (const [mode, reader] of readers) remarks[mode] = reader.sending(traffic, scope.peers[peer]);
    post(scope.peers[peer], 'note', { key, source: scope.rank, tag, bytes, remarks });
    return;
  }
  const receipt = { traffic, key, order: postings++, remarks };
  const pattern = nameOf(key, peer, tag);
  receipts.set(traffic, receipt);
  posted.set(pattern, (posted.get(pattern) ?? new Set<Receipt>()).add(receipt));
  if (!traffic.isClaim) remarkOn(traffic);
}

/** Called when a receive gets its buffer. */
function remarkOn(traffic: Traffic): void {
  const remarks = receipts.get(traffic)?.remarks ?? {};
  for (const [mode, reader] of readers) remarks[mode] = reader.posting?.(traffic);
}

function ended(traffic: Traffic, outcome: Arrival | 'failed' | undefined): void {
  const receipt = receipts.get(traffic);
  if (receipt === undefined) return;
  receipts.delete(traffic);
  const { key, order, remarks } = receipt;
  const arrival = outcome === 'failed' ? cutMessage(receipt) : outcome;
  const name = arrival && nameOf(key, arrival.source, arrival.tag);
  if (arrival !== undefined && name !== undefined) {
    receipt.arrival = arrival;
    for (const [mode, { receiving }] of readers)
      if (receiving) remarks[mode] = receiving(traffic, remarks[mode], arrival);
    const channel = channelOf(name);
    for (let pumps = 0; pumps < PUMPS_FOR_NOTE && channel.notes.length === 0; pumps++) pump();
    const line = channelOf(name).receipts;
    line.splice(line.findLastIndex((other) => other.order < order) + 1, 0, receipt);
  }
  const pattern = nameOf(key, traffic.peer, traffic.tag);
  const alike = posted.get(pattern) as Set<Receipt>;
  if (alike.delete(receipt) && alike.size === 0) posted.delete(pattern);
  if (name !== undefined) stalled.add(name);
  for (const waiting of [...stalled]) pair(waiting);
}

/** Has `reader` take part in the pairing of every message from now on. */
export function readMessages<S, R>(mode: string, reader: Reader<S, R>): void {
  if (readers.set(mode, reader).size > 1) return;
  listen<Note>('note', (note, from) => {
    const name = nameOf(note.key, note.source, note.tag);
    note.from = from;
    const channel = channelOf(name);
    channel.notes.push(note);
    if (channel.receipts.length > 0) pair(name);
  });
  observe({ began, receiving: remarkOn, ended });
}
