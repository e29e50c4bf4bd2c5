import assert from 'node:assert/strict';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';
import { example, most } from './example.js';

const outputOf = async (...args) => succeeded(await example(...args)).stdout;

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
  const job = example('status-page', 2, ['2'], { onOutput }).finally(() => {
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

test('the Black-Scholes example agrees with itself on any number of ranks, and with its simulation', async () => {
  const outputs = [];
  for (const ranks of [1, most]) {
    const { stdout } = succeeded(await example('black-scholes', ranks, ['50000']));
    const [price, simulated] = [/ at ([\d.]+)/, /simulation: ([\d.]+)/].map((pattern) =>
      Number(pattern.exec(stdout)[1]),
    );
    assert.ok(Math.abs(simulated / price - 1) < 0.01, stdout);
    outputs.push(stdout.match(/^(Value|Dearest|Median).*/gm));
  }
  assert.equal(outputs[0].length, 3);
  assert.deepEqual(outputs[1], outputs[0]);
});

test('the work counter example takes each range once', async () => {
  const [, primes, shares] = /^(\d+) primes.*: (.*)$/m.exec(
    await outputOf('work-counter', most, ['1000000']),
  );
  assert.deepEqual([primes, shares.split(' ').reduce((sum, n) => sum + Number(n), 0)], ['78498', 100]);
});

test('the random updates example verifies itself', async () => {
  assert.match(
    await outputOf('random-updates', most, ['100000']),
    new RegExp(`^${most}00000 updates verified`),
  );
});

test('a count that is no number is refused, and not taken for none', async () => {
  for (const name of ['work-counter', 'random-updates']) {
    const { code, stderr } = await example(name, 1, ['1,000']);
    assert.equal(code, 1);
    assert.match(stderr, /Expected a whole number for \w+ but received 1,000/);
  }
});
