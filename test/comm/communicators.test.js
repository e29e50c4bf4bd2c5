import assert from 'node:assert/strict';
import { test, world } from '../harness/index.js';

const { rank, size } = world;
const upTo = (n) => Array.from({ length: n }, (_, i) => i);
const membersOf = (group) => group.translateRanks(upTo(group.size), world.group);

test('groups follow the set operations of MPI', () => {
  const all = world.group;
  assert.deepEqual([all.size, all.rank], [size, rank]);
  const evens = upTo(size).filter((r) => r % 2 === 0);
  const odds = upTo(size).filter((r) => r % 2 === 1);
  const even = all.include(evens.toReversed());
  const odd = all.exclude(evens);
  assert.deepEqual(membersOf(even), evens.toReversed());
  assert.equal(odd.rank, rank % 2 ? (rank - 1) / 2 : undefined);
  assert.deepEqual(membersOf(odd.union(all)), [...odds, ...evens]);
  assert.deepEqual(membersOf(all.intersection(even)), evens);
  assert.deepEqual(membersOf(all.difference(even)), odds);
  assert.deepEqual(all.translateRanks([0], odd), [undefined]);
  assert.equal(all.compare(odd.union(even)), size > 1 ? 'similar' : 'identical');
  assert.equal(all.compare(odd), 'unequal');
  const reversed = world.split(0, { key: -rank });
  assert.deepEqual(membersOf(reversed.group), upTo(size).reverse());
  reversed.free();
});

test('groups refuse bad ranks and use after free', () => {
  assert.throws(() => world.group.include([size]), /for ranks\[0\] but received/);
  assert.throws(() => world.group.exclude([0, 0]), /not yet in the list for ranks\[1\]/);
  assert.throws(() => world.group.include(0), /an array of integers for ranks/);
  assert.throws(() => world.group.union(world), /a Group for other/);
  const { group } = world;
  group.free();
  assert.throws(() => group.include([]), /has been freed/);
  assert.equal(world.group.include([]).size, 0);
});
