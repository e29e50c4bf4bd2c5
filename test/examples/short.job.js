import assert from 'node:assert/strict';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { launch, rankCounts, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

const example = (name) => new URL(`../../examples/${name}.js`, import.meta.url);
const outputOf = async (name, ranks) => succeeded(await launch([example(name)], { ranks })).stdout;
const most = Math.max(...rankCounts());

for (const ranks of new Set([1, most])) {
  test(`hello on ${ranks}`, async () => {
    const lines = (await outputOf('hello', ranks)).trim().split('\n').sort();
    assert.equal(lines.length, ranks);
    for (const [rank, line] of lines.entries()) {
      assert.ok(line.startsWith(`Hello from rank ${rank} of ${ranks} on ${hostname().split('.')[0]}`), line);
    }
  });

  test(`ring on ${ranks}`, async () => {
    const expected = `The token came back from rank ${ranks - 1} with the value ${(ranks * (ranks - 1)) / 2}\n`;
    assert.equal(await outputOf('ring', ranks), expected);
  });

  test(`halo-exchange on ${ranks}`, async () => {
    assert.equal(
      await outputOf('halo-exchange', ranks),
      'After 320 generations the glider is at 20,21 21,22 22,20 22,21 22,22\n',
    );
  });

  test(`pi on ${ranks}`, async () => {
    assert.equal(await outputOf('pi', ranks), `pi is about ${Math.PI.toFixed(10)}\n`);
  });
}

test('the status page answers while rank 0 awaits messages', async () => {
  let output = '';
  let ended = false;
  const onOutput = (text) => {
    output += text;
  };
  const job = launch([example('status-page'), '2'], { ranks: 2, onOutput }).finally(() => {
    ended = true;
  });
  let status;
  while (!ended && !(status?.darts > 0)) {
    await sleep(20);
    const url = /http:\S+\//.exec(output.slice(0, output.lastIndexOf('\n')))?.[0];
    if (url) status = await (await fetch(url)).json();
  }
  const { stdout } = succeeded(await job);
  assert.equal(status.working, 1);
  assert.ok(Math.abs(status.pi - Math.PI) < 0.01);
  assert.match(stdout, /pi is about 3\.1\d+ after \d+ darts\n$/);
});
