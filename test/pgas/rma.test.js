process.env.MPI4NODE_SHARED_MEMORY = '0';
await import('./cases.js');
