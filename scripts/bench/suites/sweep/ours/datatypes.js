import { copy, pack, types, unpack } from 'mpi4node';

const { float64 } = types;

export const datatypes = {
  pack(c) {
    const data = c.input();
    const options = c.form === 'new' ? undefined : { out: c.watch(pack(data)) };
    return () => pack(data, options);
  },
  unpack: (c) => unpack.bind(null, pack(c.input()), c.output()),
  unpackSum: (c) => unpack.bind(null, pack(c.input()), c.output(), { op: 'sum' }),
  copy: (c) => copy.bind(null, c.input(), c.output()),
  get(c) {
    const records = c.input();
    return () => {
      let sum = 0;
      for (let i = 0; i < records.length; i++) {
        const { id, mass, pos } = records.get(i);
        sum += id + mass + pos[0];
      }
      return sum;
    };
  },
  set(c) {
    const records = c.output();
    return () => {
      for (let i = 0; i < records.length; i++) records.set(i, { id: i, mass: 0.5, pos: [i, 1, 2] });
    };
  },
  fieldGet(c) {
    const mass = c.input().field('mass');
    return () => {
      let sum = 0;
      for (let i = 0; i < mass.length; i++) sum += mass.get(i);
      return sum;
    };
  },
  fieldSet(c) {
    const [mass, pos] = [c.input().field('mass'), c.output().field('pos')];
    return () => {
      for (let i = 0; i < pos.length; i++) pos.set(i, 1, 0.5 * mass.get(i));
    };
  },
  build: () => () => {
    const type = float64.vector(100, 3, 7);
    type.commit();
    const { extent } = type;
    type.free();
    return extent;
  },
  over(c) {
    const [matrix, column] = [new Float64Array(800).map((_, i) => i), float64.vector(100, 1, 8)];
    const seen = c.output(100);
    let span;
    c.collect = () => copy(span, seen);
    return () => {
      span = column.over(matrix, { count: 1, byteOffset: 16 });
    };
  },
};
