/** The three ways to run a collective, each as `(comm, name, ...args) => result`. */
export const FORMS = {
  blocking: (comm, name, ...args) => comm[name](...args),
  nonblocking: (comm, name, ...args) => comm[`i${name}`](...args).wait(),
  persistent: (comm, name, ...args) => {
    const request = comm[`${name}Init`](...args);
    try {
      return request.start().wait();
    } finally {
      request.free();
    }
  },
};

/** The integers from 0 up to `n`. */
export const upTo = (n) => Array.from({ length: n }, (_, i) => i);
