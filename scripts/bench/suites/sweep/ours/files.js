// Each rank has its own part of a file in the temporary folder.
import { rmSync } from 'node:fs';
import { MpiFile, pack } from 'mpi4node';
import { folder, world } from '../../../timing/measure.js';
import { each, rank } from './case.js';

const path = `${folder}/data`;

function fileOf(c) {
  c.own({ free: () => rank === 0 && rmSync(path) });
  const file = MpiFile.open(world, path, 'w+');
  c.own({ free: () => file.close() });
  return file;
}

const everyOther = (c) => [c.own(c.type.resized(0, 2 * c.type.size)), { byteOffset: rank * c.type.size }];

/** A file, a buffer and its place for the call `name`. What is read is written first, and what is written is read back. */
function prepare(c, name, isViewed = false) {
  const [file, data, inbox] = [fileOf(c), c.input(), c.output()];
  const at = isViewed ? 0 : rank * pack(data).length;
  if (isViewed) file.setView(...everyOther(c));
  if (name.startsWith('write')) {
    c.collect = () => file.readAtAll(inbox, at);
    return [file, data, at];
  }
  file.writeAtAll(data, at);
  return [file, inbox, at];
}

export const files = {
  ...each('writeAt readAt writeAtAll readAtAll', (c, name) => {
    const [file, buf, at] = prepare(c, name);
    return c.call(file, name, buf, at);
  }),
  ...each('write read writeAll readAll', (c, name) => {
    const [file, buf, at] = prepare(c, name);
    return c.both(() => file.seek(at), c.call(file, name, buf));
  }),
  ...each('writeOrdered readOrdered', (c, name) => {
    const [file, buf] = prepare(c, name);
    return c.both(() => file.seekShared(0), c.call(file, name, buf));
  }),
  ...each('writeView readView', (c, name) => {
    const [file, buf] = prepare(c, name, true);
    return c.call(file, name.replace('View', 'AtAll'), buf, 0);
  }),
  open(c) {
    fileOf(c).truncate(5);
    return () => {
      const file = MpiFile.open(world, path);
      const { byteLength } = file;
      file.close();
      return byteLength;
    };
  },
  setView: (c) => c.call(prepare(c, 'read', true)[0], 'setView', ...everyOther(c)),
  byteLength(c) {
    const file = fileOf(c);
    file.truncate(5);
    return () => file.byteLength;
  },
  truncate(c) {
    const file = fileOf(c);
    return c.both(
      () => file.truncate(5),
      () => file.byteLength,
    );
  },
};
