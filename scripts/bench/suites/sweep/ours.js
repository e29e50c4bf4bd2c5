// An operation is a function of a Case that returns the step to repeat. peer.py and peers/ mirror these files.
import { measure, names, world } from '../../timing/measure.js';
import { Case } from './ours/case.js';
import { collectives, reductions, topologies } from './ours/collectives.js';
import { communicators } from './ours/communicators.js';
import { datatypes } from './ours/datatypes.js';
import { files } from './ours/files.js';
import { messages } from './ours/messages.js';
import { objects } from './ours/objects.js';
import { pgas, windows } from './ours/one-sided.js';

const FAMILIES = {
  messages,
  collectives,
  reductions,
  topologies,
  communicators,
  objects,
  datatypes,
  windows,
  pgas,
  files,
};

function row(name) {
  const [family, operation, form, kind, bytes] = name.split(',');
  const c = new Case(form, kind, Number(bytes));
  const step = FAMILIES[family][operation](c);
  const repeat = (count) => {
    for (let i = 0; i < count; i++) step();
  };
  const repeatAwaited = async (count) => {
    for (let i = 0; i < count; i++) await step();
  };
  world.barrier();
  return {
    run: c.isAwaited ? repeatAwaited : repeat,
    // A sample must be long enough to pay for collecting the results that it drops.
    stretch: form === 'new' || (family === 'objects' && c.bytes > 1e4) ? 4 : 1,
    check: () => c.digestOf(step),
    free: () => c.free(),
  };
}

await measure(Object.fromEntries(names.map((name) => [name, () => row(name)])));
