// Every operation in brief. The rows are the operations below, each in the cases of its list. A case names what
// differs from a blocking call on 8 bytes of float64:
//   a form   awaited, persistent, or new for a call that allocates its result and finds out any counts
//   a kind   an element type, a layout or an object: see KINDS in ours/case.js and VALUES in ours/objects.js
//   a size   of the data for one rank; 0B marks an operation that has no result to compare
const FORMS = ['awaited', 'persistent', 'new'];
const BYTES = { B: 1, kB: 1e3, MiB: 2 ** 20 };

const PLAIN = '8B, int16 3kB, float32 1MiB';
const REQUESTS = 'awaited 8B, awaited int32 100kB, persistent 8B';
const NEW = 'new 8B, new uint8 3kB, new 1MiB';
const LAYOUTS = 'record 3kB, span 100kB';
const MOVES = `${PLAIN}, ${REQUESTS}, ${LAYOUTS}`;
const OBJECTS = 'number, fields, rows 3kB, array 1MiB, awaited fields';
const ACCESS = `${PLAIN}, awaited 8B`;

const FAMILIES = {
  messages: {
    send: `${MOVES}, int64 8B, uint8 64MiB, awaited 64MiB, persistent 1MiB, column 3kB, tile 1MiB, indexed 100kB`,
    'ssend bsend': `8B, int16 100kB, awaited 8B, persistent 8B`,
    'rsend probe mprobe': '8B, int16 100kB, awaited 8B',
    sendrecv: `${PLAIN}, ${LAYOUTS}, awaited 8B, 64MiB`,
    'sendrecvInPlace waitAll waitAny test startAll promiseAll': '8B, float32 100kB',
    'tryProbe cancel': '0B',
  },
  collectives: {
    barrier: '0B, awaited 0B, persistent 0B',
    'bcast scatter scatterv': MOVES,
    'gather allgather alltoall gatherv allgatherv alltoallv': `${MOVES}, ${NEW}`,
    'bcast alltoall': 'uint8 64MiB',
    allgather: 'new 16MiB',
    'gatherScalar allgatherScalar': '8B, awaited 8B',
    exchange: '8B, int32 3kB, 1MiB, record 100kB',
  },
  reductions: {
    'reduce allreduce scan reduceScatter': `${PLAIN}, ${REQUESTS}, ${NEW}`,
    exscan: `${PLAIN}, ${REQUESTS}`,
    allreduce: 'int64 100kB, uint8 100kB, 64MiB, new 64MiB',
    'reduceScalar allreduceScalar scanScalar exscanScalar': '8B, int64 8B, awaited 8B',
    'allreduceInPlace allreduceMax allreduceFunction allreduceMinloc': '8B, 100kB',
    allreduceSpan: 'span 8B, span 100kB',
  },
  topologies: {
    'neighborAllgather neighborAlltoall neighborAllgatherv neighborAlltoallv': `${PLAIN}, awaited 8B, persistent 8B, new 8B, record 3kB`,
    neighborAlltoallw: '8B, column 3kB, awaited column 3kB, persistent column 3kB',
    'cartesian graph sub shift rankOf coordsOf': '8B',
  },
  communicators: {
    dup: '8B, awaited 8B',
    'split splitShared create createGroup groups attributes merge interAllreduce interAllgather': '8B',
  },
  objects: {
    send: `${OBJECTS}, text 40B, text 100kB, numbers 3kB, numbers 1MiB, rows 100kB, map 3kB, array 80B, array 100kB, array 64MiB`,
    'recvWithStatus messages': 'fields',
    'bcast gather allgather scatter alltoall reduce allreduce': OBJECTS,
  },
  datatypes: {
    'pack unpack copy':
      '8B, 1MiB, span 80B, span 1MiB, column 32kB, tile 100kB, indexed 100kB, record 80B, record 1MiB',
    pack: 'new column 3kB, span 64MiB',
    unpackSum: '8B, 100kB, span 100kB',
    'get set fieldGet fieldSet': 'record 32kB',
    'build over': '8B',
  },
  windows: {
    'put get': `${ACCESS}, record 3kB, uint8 64MiB`,
    'accumulate getAccumulate': ACCESS,
    'putStrided putCreated putDynamic': '8B, 100kB',
    'fetchAndOp compareAndSwap': 'int32 4B, int64 8B',
    'fence withFence postStart lock withLock withLockAll': '8B',
    'allocate allocateShared create': '8B, 1MiB',
  },
  pgas: {
    'put get': `${ACCESS}, record 3kB, uint8 64MiB`,
    'load store': '8B, int16 2B',
    'fetchAdd add exchange compareAndSwap': 'int32 4B, int64 8B',
    'putSignal shift broadcast allToAll swap scatter gather sumToAll': '8B, float32 100kB',
    'sum minToAll maxloc lock allocate': '8B',
    synchronizeAll: '0B',
  },
  files: {
    'writeAt readAt': `${ACCESS}, ${LAYOUTS}, awaited 1MiB, uint8 64MiB`,
    'writeAtAll readAtAll': ACCESS,
    'write read writeAll readAll writeOrdered readOrdered writeView readView': '8B, int32 100kB',
    'open byteLength truncate': '8B',
    setView: '0B',
  },
};

function rowOf(family, operation, words) {
  let [form, kind, bytes] = ['blocking', 'float64', 8];
  for (const word of words) {
    const [, number, unit] = /^(\d+)(\w+)$/.exec(word) ?? [];
    if (unit) bytes = number * BYTES[unit];
    else if (FORMS.includes(word)) form = word;
    else kind = word;
  }
  return {
    name: `${family}/${[operation, ...words].join('-')}`,
    argument: [family, operation, form, kind, bytes].join(),
    family,
    unit: 'µs',
    peers: ['mpi4py'],
    digest: bytes > 0,
    oneHost: operation === 'allocateShared',
  };
}

export const rows = Object.entries(FAMILIES).flatMap(([family, table]) =>
  Object.entries(table).flatMap(([operations, cases]) =>
    operations
      .split(' ')
      .flatMap((operation) => cases.split(', ').map((words) => rowOf(family, operation, words.split(' ')))),
  ),
);

export const method = { seconds: 0.003, samples: 5, rounds: 1 };
