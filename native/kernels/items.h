// Keys, each with the index that it came from if kIndexed.
#pragma once

#include <algorithm>
#include <cstddef>

namespace mpi4node {

template <typename T, bool kIndexed>
struct Items {
  T* keys;
  double* indices;

  Items operator+(size_t by) const { return {keys + by, kIndexed ? indices + by : nullptr}; }

  void Set(size_t at, Items from, size_t from_at) const {
    keys[at] = from.keys[from_at];
    if constexpr (kIndexed) indices[at] = from.indices[from_at];
  }

  void Prefetch(size_t at) const {
    __builtin_prefetch(keys + at, 1);
    if constexpr (kIndexed) __builtin_prefetch(indices + at, 1);
  }

  void Copy(Items from, size_t count) const {
    std::copy_n(from.keys, count, keys);
    if constexpr (kIndexed) std::copy_n(from.indices, count, indices);
  }
};

}  // namespace mpi4node
