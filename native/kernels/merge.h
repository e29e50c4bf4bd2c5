// A stable merge, in the order of order.h.
#pragma once

#include "items.h"
#include "order.h"

namespace mpi4node {

// Merges the sorted runs [0, middle) and [middle, end) of `from` into `to`.
template <typename T, bool kIndexed>
void Merge(Items<T, kIndexed> from, Items<T, kIndexed> to, size_t middle, size_t end) {
  // With no branch on the keys, each step waits for the one before. So several parts are merged side by side.
  constexpr size_t kParts = 4;
  size_t left[kParts + 1], right[kParts + 1], left_end[kParts], right_end[kParts];
  for (size_t part = 0; part <= kParts; part++) {
    // How many of the first `taken` keys of the result come from the left.
    const size_t taken = end * part / kParts;
    size_t low = taken - std::min(taken, end - middle), high = std::min(taken, middle);
    while (low < high) {
      const size_t guess = (low + high) / 2;
      if (IsAfter(from.keys[guess], from.keys[middle + taken - guess - 1]))
        high = guess;
      else
        low = guess + 1;
    }
    // Keeps the parts within bounds whatever the keys are.
    if (part > 0) low = std::clamp(low, left[part - 1], left[part - 1] + taken - end * (part - 1) / kParts);
    left[part] = low;
    right[part] = middle + taken - low;
  }
  std::copy_n(left + 1, kParts, left_end);
  std::copy_n(right + 1, kParts, right_end);

  const auto safe_steps = [&](size_t part) {
    return std::min(left_end[part] - left[part], right_end[part] - right[part]);
  };
  const auto step = [&](size_t part) {
    const size_t a = left[part], b = right[part], takes_right = IsAfter(from.keys[a], from.keys[b]);
    to.Set(a + b - middle, from, a + ((b - a) & -takes_right));
    left[part] = a + 1 - takes_right;
    right[part] = b + takes_right;
  };
  while (size_t steps = std::min({safe_steps(0), safe_steps(1), safe_steps(2), safe_steps(3)})) {
    while (steps--) step(0), step(1), step(2), step(3);
  }
  for (size_t part = 0; part < kParts; part++) {
    while (safe_steps(part) > 0) step(part);
    const auto rest = to + (left[part] + right[part] - middle);
    rest.Copy(from + left[part], left_end[part] - left[part]);
    rest.Copy(from + right[part], right_end[part] - right[part]);
  }
}

}  // namespace mpi4node
