import assert from 'node:assert/strict';
import { freemem } from 'node:os';
import { launch, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

const room = Math.min(freemem(), process.constrainedMemory() || Infinity);
const options = { skip: room < 9 * 2 ** 30 && 'needs 9 GiB of free memory', timeout: 180_000 };

test('messages and collectives of more than 2^31 elements', options, async () => {
  const job = await launch([new URL('fixtures/large.js', import.meta.url)], { timeout: options.timeout });
  assert.equal(succeeded(job).stdout.trim().split('\n').length, 10);
});
