// Whether two sides mean the same numbers by their bytes.

import { actingCall } from '../calls.js';
import { endJob, type Run, state, type Traffic } from '../internals.js';
import { readMessages } from '../ledger.js';

const OBJECT: readonly Run[] = [['uint8', 1]];

/** Whether the first `bytes` hold the same types of number under both. Raw bytes go with anything. */
export function elementsAgree(a: readonly Run[], b: readonly Run[], bytes: number): boolean {
  if (a.length === 0 || b.length === 0) return true;
  const sides = [a, b].map((runs) => ({ runs, at: 0, end: runs.length === 1 ? Infinity : runs[0][1] }));
  // Two repeating sequences that agree for the length of both periods agree for ever.
  const reach = Math.min(
    bytes,
    [...a, ...b].reduce((sum, [, length]) => sum + length, 0),
  );
  for (let position = 0; position < reach; ) {
    if (a[sides[0].at][0] !== b[sides[1].at][0]) return false;
    position = Math.min(sides[0].end, sides[1].end);
    for (const side of sides.filter(({ end }) => end === position)) {
      side.at = (side.at + 1) % side.runs.length;
      side.end += side.runs[side.at][1];
    }
  }
  return true;
}

const widthOf = (name: string): number => Number(/\d+/.exec(name)) / 8;

/** Such as "float64" or "{int32, 2 × float64}". */
export function nameElements(runs: readonly Run[]): string {
  if (runs.length <= 1) return runs[0]?.[0] ?? 'byte';
  const parts = runs.map(([name, bytes]) =>
    bytes === widthOf(name) ? name : `${bytes / widthOf(name)} × ${name}`,
  );
  return `{${parts.join(', ')}}`;
}

/** Such as "3 × float64". */
export function nameData(runs: readonly Run[], bytes: number): string {
  const unit =
    runs.length === 1 ? widthOf(runs[0][0]) : runs.reduce((sum, [, length]) => sum + length, 0) || 1;
  return `${bytes / unit} × ${nameElements(runs)}`;
}

/** What check mode adds to the note of a message. */
export interface Sent {
  runs: readonly Run[];
  call: string;
  isObject: boolean;
}

function sending({ type }: Traffic): Sent {
  const call = String(actingCall());
  const isObject = call.startsWith('objects.');
  return { runs: isObject ? OBJECT : type.runs, call, isObject };
}

/** Ends the job when a message is received as other numbers than it was sent as. */
export function checkMessages(): void {
  readMessages<Sent, string>('check', {
    sending,
    posting: () => String(actingCall()),
    paired({ from, tag, bytes }, sent, { type }, call) {
      // An object receive looks at the bytes, and throws for itself.
      if (call.startsWith('objects.') || elementsAgree(sent.runs, type.runs, bytes)) return;
      endJob(
        1,
        'received a message as another element type than it was sent',
        `  rank ${from}: sent ${sent.isObject ? 'an object' : nameData(sent.runs, bytes)} with tag ${tag} in ${sent.call}\n` +
          `  rank ${state.rank}: received it as ${nameElements(type.runs)} in ${call}`,
      );
    },
  });
}
