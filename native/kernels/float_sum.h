// A sum of floats that the compiler vectorizes.
#pragma once

#include <cstddef>

namespace mpi4node {

template <typename Term>
double SumFloats(size_t count, Term term) {
  // Independent partial sums, which fill several vector registers.
  constexpr size_t kLanes = 16;
  double sums[kLanes] = {}, total = 0;
  const size_t whole = count - count % kLanes;
  for (size_t i = 0; i < whole; i += kLanes) {
#pragma GCC unroll 16
    for (size_t lane = 0; lane < kLanes; lane++) sums[lane] += term(i + lane);
  }
  for (size_t i = whole; i < count; i++) total += term(i);
  for (const double sum : sums) total += sum;
  return total;
}

}  // namespace mpi4node
