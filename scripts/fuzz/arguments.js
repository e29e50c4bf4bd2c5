// Plausible arguments for a call, from its declared types. They have to pass the first checks to reach the later ones.
import * as mpi from 'mpi4node';
import { Sabotage } from './hostile.js';
import { LENGTH, MAKERS } from './scene.js';
import { annotationOf, declarationOf, nameOf } from './targets.js';

const NUMBERS = [
  [/^(rank|pe|root|dest|source|partner|leader|axis|destRank|sourceRank|sources|destinations|ranks)$/, [0]],
  [/^(byteOffset|position|starts|displacements|sendDisplacements|recvDisplacements|coords)$/, [0, 0, 0, 1]],
  [/^(length|counts|sendCounts|recvCounts|sizes|end|n|byteLength|targetCount|shape)$/, [4, 4, 4, 4, 2, 0]],
  [/^(rows|cols|subShape)$/, [2, 2, 1]],
  [/^(size|dims|processGrid)$/, [1]],
];

/** Lists that have an entry for each rank or neighbour, and lists with one for each element. */
const PER_RANK = /counts|^(send|recv)(Displacements|Bufs)$|^(sizes|dims|ranks|sources|keep|coords)$/i;
const PER_ELEMENT = /^(destinations|indices|rows|columns|values)$/;

const buffer = (s) =>
  s.dice.pick([s.array, s.array, s.array, () => s.get('Span'), () => s.get('RecordArray')]).call(s);
const element = (s) => s.element();
const point = () => ({ id: 1, at: [2, 3] });

/** Values for the type names that cannot be expanded, or are better not. */
const BY_TYPE = {
  MpiBuffer: buffer,
  OutFor: (s) => s.array(),
  TypedArray: (s) => s.array(),
  Elements: (s) => s.array(),
  Uint8Array: (s) => s.memory(new Uint8Array(128)),
  ArrayBufferLike: (s) => s.memory(new Uint8Array(48)).buffer,
  ElementType: (s) => s.type,
  ElementOf: element,
  ElementIn: element,
  NumberFor: element,
  Writable: (s) => (s.target.owner.endsWith('Field') ? 1 : point()),
  AbortSignal: (s) => (s.dice.chance(0.2) ? AbortSignal.abort(new Sabotage()) : new AbortController().signal),
  Tasks: (s) => s.tasks,
  Name: () => 'echo',
  Inputs: () => [1, 2, 3],
  Operands: (s) => [s.get('Split')],
  Info: () => ({ key: 'value' }),
  Record: (s, name) => (name === 'fields' ? { a: s.type, b: s.get('RecordType') } : { key: 'value' }),
  Communicator: (s) => s.get('Communicator'),
  BaseCommunicator: (s) => s.get('Communicator'),
  DistributedGrid: (s) => s.own(s.grid()),
  ReduceOp: (s) => s.dice.pick(['sum', 'sum', 'max', 'band', 'minloc', (a) => a, s.get('Op')]),
  ElementOp: (s) => s.dice.pick(['sum', 'min', 'prod', (a) => a, s.get('Op')]),
  Combiner: () => (a) => a,
  Assertion: (s) => s.dice.pick(['noStore', 'noPut']),
  AttachedRegion: (s) => s.region,
  LinearOperator: (s) => (x) => s.saboteur.answer(x.mul(2)),
};

function pathFor(s) {
  const { owner, key } = s.target;
  if (key === 'save') return s.path('out');
  if (owner !== 'SparseMatrix') return s.file('npy');
  return s.file('mtx', '%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 3\n');
}

/** Values for parameters whose type says too little. */
const BY_NAME = {
  path: pathFor,
  script: () => 'no-such-script.js',
  range: (s) => (s.target.key === 'histogram' ? [0, 3] : undefined),
  comm: (s) => s.get('Communicator'),
  name: (s) => (s.target.key === 'field' ? 'id' : undefined),
  bytes: BY_TYPE.Uint8Array,
};

class Generator {
  constructor(scene, signature) {
    Object.assign(this, signature, { scene, dice: scene.dice });
  }

  /** The properties of an object type, or undefined for any other type. */
  propertiesOf(type) {
    if (type.type === 'TSTypeLiteral') return type.members;
    if (type.type === 'TSIntersectionType')
      return type.types.flatMap((part) => this.propertiesOf(part) ?? []);
    const name = (type.typeName ?? type.expression)?.name;
    const [first, second] = type.typeArguments?.params ?? [];
    if (name === 'Partial') return this.propertiesOf(first)?.map((it) => ({ ...it, optional: true }));
    if (name === 'Required') return this.propertiesOf(first)?.map((it) => ({ ...it, optional: false }));
    if (name === 'Pick')
      return this.propertiesOf(first)?.filter((it) => it.key.name === second.literal?.value);
    const node = declarationOf(type.typeName ?? type.expression);
    if (node?.type === 'TSTypeAliasDeclaration') return this.propertiesOf(node.typeAnnotation);
    if (node?.type !== 'TSInterfaceDeclaration') return undefined;
    return [...node.extends.flatMap((parent) => this.propertiesOf(parent) ?? []), ...node.body.body];
  }

  object(properties) {
    const chosen = properties.filter(({ optional }) => !optional || this.dice.chance(0.4));
    return Object.fromEntries(
      chosen.map((it) => [
        it.key.name,
        it.params ? this.callback() : this.named(annotationOf(it), it.key.name),
      ]),
    );
  }

  callback() {
    const { saboteur } = this.scene;
    const result = this.scene.element();
    return () => saboteur.answer(result);
  }

  list(type, name) {
    const { owner, key } = this.scene.target;
    const isPerRank =
      PER_RANK.test(name) || owner === 'Objects' || /gatherv|scatterv|graph/i.test(key.toString());
    if (key === 'darray') return [this.of(type, name)];
    const neighbors = /neighbor/.test(key.toString()) && this.scene.get(owner).sources.length;
    const usual =
      neighbors !== false
        ? neighbors
        : isPerRank
          ? this.scene.base.size
          : PER_ELEMENT.test(name)
            ? LENGTH
            : 2;
    return Array.from({ length: this.dice.chance(0.9) ? usual : this.dice.below(4) }, () =>
      this.of(type, name),
    );
  }

  named(type, name) {
    return BY_NAME[name]?.(this.scene) ?? this.of(type, name);
  }

  reference(type, name) {
    const { scene } = this;
    const id = type.typeName.name ?? type.typeName.right.name;
    const [first] = type.typeArguments?.params ?? [];
    const generic = this.generics.findLast((it) => it.name.name === id);
    if (generic) return generic.constraint ? this.of(generic.constraint, name) : scene.element();
    if (id.length === 1) return name === 'out' ? scene.array() : scene.element();
    if (Object.hasOwn(BY_TYPE, id)) return BY_TYPE[id](scene, name);
    if (Object.hasOwn(MAKERS, id)) return scene.get(id);
    if (id === 'ArrayLike' || id === 'Iterable') return this.list(first, name);
    if (id === 'NoInfer' || id === 'NonNullable') return this.of(first, name);
    const properties = this.propertiesOf(type);
    if (properties) return this.object(properties);
    const alias = declarationOf(type.typeName)?.typeAnnotation;
    return alias ? this.of(alias, name) : undefined;
  }

  of(type, name) {
    const { dice, scene } = this;
    switch (type?.type) {
      case 'TSNumberKeyword':
        return dice.pick(NUMBERS.find(([names]) => names.test(name))?.[1] ?? [0, 1, 1, 2, 3]);
      case 'TSBigIntKeyword':
        return BigInt(dice.below(3));
      case 'TSBooleanKeyword':
        return dice.chance(0.5);
      case 'TSStringKeyword':
        return 'text';
      case 'TSLiteralType':
        return type.literal.value;
      case 'TSNullKeyword':
        return null;
      case 'TSUnionType':
        return this.of(dice.chance(0.5) ? type.types[0] : dice.pick(type.types), name);
      case 'TSArrayType':
        return this.list(type.elementType, name);
      case 'TSTupleType':
        return type.elementTypes.map((entry) => this.of(entry.elementType ?? entry, name));
      case 'TSTypeOperator':
      case 'TSParenthesizedType':
        return this.of(type.typeAnnotation, name);
      case 'TSFunctionType':
        return this.callback();
      case 'TSTypeLiteral':
      case 'TSIntersectionType':
        return this.object(this.propertiesOf(type));
      case 'TSTypeReference':
        return this.reference(type, name);
      case 'TSUnknownKeyword':
        return dice.pick([1, 'text', { list: [1n, scene.array()] }, mpi.types.int32]);
      default:
        return undefined;
    }
  }
}

/** Arguments for one of the target's signatures, with each one's name and whether it must be an integer. */
export function argumentsFor(scene, signature) {
  const generator = new Generator(scene, signature);
  const args = [];
  const names = [];
  const integers = [];
  for (const parameter of signature.parameters) {
    const name = nameOf(parameter);
    const isLeftOut = parameter.optional && scene.dice.chance(0.3);
    const value = isLeftOut ? undefined : generator.named(annotationOf(parameter), name);
    for (const entry of parameter.type === 'RestElement' && Array.isArray(value) ? value : [value]) {
      args.push(entry);
      names.push(name);
      integers.push(annotationOf(parameter)?.type === 'TSNumberKeyword');
    }
  }
  return { args, names, integers };
}
