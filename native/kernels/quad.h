// Four doubles side by side. A wider vector would leave the registers of an AVX2 CPU, and take twice as long.
#pragma once

#include <cstddef>

namespace mpi4node {

constexpr size_t kQuad = 4;
using Quad = double __attribute__((vector_size(kQuad * sizeof(double))));

// Adds the element-wise product of the arrays' first four elements.
template <typename... T>
inline void AddProducts(Quad& sum, const T*... arrays) {
  sum += (Quad{arrays[0], arrays[1], arrays[2], arrays[3]} * ...);
}

template <size_t kCount>
inline double Total(const Quad (&sums)[kCount], double total = 0) {
  for (const Quad& sum : sums) {
    for (size_t lane = 0; lane < kQuad; lane++) total += sum[lane];
  }
  return total;
}

}  // namespace mpi4node
