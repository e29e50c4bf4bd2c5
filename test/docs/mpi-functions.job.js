import { launch, succeeded } from '../../scripts/test/launch.js';
import { test } from '../harness/plain.js';

test('every call in the table of MPI functions exists', async () => {
  succeeded(await launch([new URL('fixtures/look-up.js', import.meta.url)], { ranks: 2 }));
});
