// Passes a token once around a ring of ranks. Each rank adds its own number to it.
//   mpiexec -n 4 node examples/ring.js
import { init } from 'mpi4node';

const world = init();
const next = (world.rank + 1) % world.size;
const previous = (world.rank + world.size - 1) % world.size;
const token = new Int32Array(1);

if (world.rank === 0) {
  // One call for both, since a lone rank is its own neighbour.
  world.sendrecv(Int32Array.of(0), next, token, previous);
  console.log(`The token came back from rank ${previous} with the value ${token[0]}`);
} else {
  world.recv(token, previous);
  token[0] += world.rank;
  world.send(token, next);
}
