// mpiexec -n 4 node examples/hello.js
import { init, processorName } from 'mpi4node';

const world = init();
console.log(`Hello from rank ${world.rank} of ${world.size} on ${processorName()}`);
