// Compiles a loop for several kinds of CPU, and chooses one at run time.
#pragma once

namespace mpi4node {

// Tests lower this, to run the code for other CPUs.
inline unsigned widest_vector_bits = 512;

#if defined(__x86_64__)
#define AVX512 __attribute__((target("avx512f,avx512dq,avx512vl,avx512bw,bmi2,popcnt")))

inline bool HasAvx512() {
  return widest_vector_bits >= 512 && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq");
}

inline bool HasAvx2() {
  return widest_vector_bits >= 256 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

template <typename Body>
__attribute__((target("avx2,bmi2"), flatten)) auto WithAvx2(Body body) {
  return body();
}

template <typename Body>
AVX512 __attribute__((flatten)) auto WithAvx512(Body body) {
  return body();
}
#else
inline bool HasAvx512() { return false; }
inline bool HasAvx2() { return false; }
#endif

// Runs `body` and all that it calls with the widest vector instructions that this CPU has.
template <typename Body>
auto Vectorized(Body body) {
#if defined(__x86_64__)
  if (HasAvx512()) return WithAvx512(body);
  if (HasAvx2()) return WithAvx2(body);
#endif
  return body();
}

}  // namespace mpi4node
