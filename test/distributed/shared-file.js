import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory, world } from '../harness/index.js';

/** The path of a scratch file, which rank 0 fills once all ranks are done with its last content. Collective. */
export function sharedFile(name, content) {
  world.barrier();
  const path = world.rank === 0 ? join(scratchDirectory(), name) : undefined;
  if (path) writeFileSync(path, content);
  return world.objects.bcast(path);
}
