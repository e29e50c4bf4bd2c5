// A stable insertion sort, in the order of order.h. It is quick when every key is already near its place.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

#include "items.h"

namespace mpi4node {

// Inserts the items from `start` up to `end` among those before them in `to`.
template <typename T, bool kIndexed>
void Insert(Items<T, kIndexed> from, Items<T, kIndexed> to, size_t start, size_t end) {
  for (size_t i = start; i < end; i++) {
    const T key = from.keys[i];
    const double index = kIndexed ? from.indices[i] : 0;
    size_t at = i;
    for (; at > 0 && !(to.keys[at - 1] <= key) && key == key; at--) to.Set(at, to, at - 1);
    to.keys[at] = key;
    if constexpr (kIndexed) to.indices[at] = index;
  }
}

// A key in a register. Compilers choose between two plain floats with a branch, but never between vectors.
template <typename T>
inline auto Hold(T key) {
  if constexpr (std::is_floating_point_v<T>) {
    typedef T Lanes __attribute__((vector_size(16)));
    return Lanes{key};
  } else {
    return key;
  }
}

template <typename Held>
inline auto KeyIn(Held held) {
  if constexpr (std::is_integral_v<Held>)
    return held;
  else
    return held[0];
}

constexpr size_t kHeldKeys = 3;

// Goes on from the first kHeldKeys + 1 keys, with the three greatest in registers, where a key finds its
// place with no branch to mispredict. It stops at a NaN, and returns how many keys are done.
template <typename T>
size_t InsertInRegisters(const T* from, T* to, size_t count) {
  const auto lesser = [](auto earlier, auto later) { return later < earlier ? later : earlier; };
  const auto greater = [](auto earlier, auto later) { return later < earlier ? earlier : later; };
  size_t i = kHeldKeys + 1;
  if (to[i - 1] != to[i - 1]) return i;
  auto a = Hold(to[i - 3]), b = Hold(to[i - 2]), c = Hold(to[i - 1]);
  for (; i < count; i++) {
    const T key = from[i];
    size_t at = i - kHeldKeys;
    if (__builtin_expect(to[at - 1] <= key, 1)) {
      const auto next = Hold(key);
      to[at] = KeyIn(lesser(a, next));
      a = greater(a, lesser(b, next));
      b = greater(b, lesser(c, next));
      c = greater(c, next);
    } else {
      if (key != key) break;
      for (; at > 0 && key < to[at - 1]; at--) to[at] = to[at - 1];
      to[at] = key;
    }
  }
  to[i - 3] = KeyIn(a), to[i - 2] = KeyIn(b), to[i - 1] = KeyIn(c);
  return i;
}

// `from` may be `to`.
template <typename T, bool kIndexed>
void InsertionSort(Items<T, kIndexed> from, Items<T, kIndexed> to, size_t count) {
  const size_t first = kIndexed ? count : std::min(count, kHeldKeys + 1);
  Insert(from, to, 0, first);
  if (first < count) Insert(from, to, InsertInRegisters(from.keys, to.keys, count), count);
}

}  // namespace mpi4node
