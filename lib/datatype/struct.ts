import { checkInteger, invalid } from '../runtime/arguments.js';
import { checkList } from './axes.js';
import type { StructMember } from './contents.js';
import { checkDatatype, checkOffset, Datatype } from './datatype.js';
import { copies, padded, placed } from './layout/shape.js';

/** What `property` gives for every one of `types`; undefined if they differ. @internal */
export function shared<T>(types: readonly Datatype[], property: (type: Datatype) => T): T | undefined {
  const values = new Set(types.map(property));
  return values.size === 1 ? [...values][0] : undefined;
}

function checkMember(member: unknown, name: string): Required<StructMember> {
  if (typeof member !== 'object' || member === null) throw invalid(name, '{type, count, byteOffset}', member);
  const { type, count = 1, byteOffset } = member as StructMember;
  return Object.freeze({
    type: checkDatatype(type, `${name}.type`),
    count: checkInteger(count, `${name}.count`),
    byteOffset: checkOffset(byteOffset, `${name}.byteOffset`),
  });
}

/** Blocks of any types at any byte offsets. The extent is padded to the largest alignment, as in C. */
export function struct(members: readonly StructMember[]): Datatype {
  const checked = checkList(members, 'members', checkMember);
  const offsets = checked.map(({ byteOffset }) => byteOffset);
  const shape = padded(
    placed(
      offsets,
      checked.map(({ type, count }) => copies(type.shape, count)),
    ),
  );
  const filled = checked.filter(({ type, count }) => type.size * count > 0).map(({ type }) => type);
  return new Datatype(() => ({
    name: 'struct',
    shape,
    contents: { combiner: 'struct', members: checked },
    element: shared(filled, (type) => type.element),
    unit: shared(filled, (type) => type.unit),
  }));
}
