import assert from 'node:assert/strict';
import { freemem } from 'node:os';
import { launch, succeeded } from '../../scripts/test/launch.js';
import { scratch, test } from '../harness/plain.js';

const room = Math.min(freemem(), process.constrainedMemory() || Infinity);
const options = { skip: room < 9 * 2 ** 30 && 'needs 9 GiB of free memory', timeout: 180_000 };

test('messages, collectives and file calls of more than 2^31 elements', options, async () => {
  const program = [new URL('fixtures/large.js', import.meta.url), scratch('large.bin')];
  const job = await launch(program, { timeout: options.timeout });
  assert.equal(succeeded(job).stdout.trim().split('\n').length, 17);
});

test('a gatherv of uneven blocks with more than 2^32 elements in all', options, async () => {
  const program = new URL('fixtures/large-total.js', import.meta.url);
  succeeded(await launch([program], { ranks: 4, timeout: options.timeout }));
});
