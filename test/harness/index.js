// What a *.test.js file imports: the suite, and the ranks that it runs on.
import { init } from 'mpi4node';
import { test } from './plain.js';

export { mismatchUnderCheck, scratchDirectory, skip, test } from './plain.js';

export const world = init();

// Keeps one test's messages from reaching the wildcard receives of the test before it.
test.before(() => world.barrier());
test.after.each(() => world.barrier());
