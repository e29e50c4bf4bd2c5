// The order of numbers, in a form that needs no branches.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace mpi4node {

// An unsigned integer that orders as the number does. NaN is greatest, and -0 equals 0.
template <typename T>
inline auto Ordinal(T value) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    Bits bits;
    std::memcpy(&bits, &value, sizeof bits);
    const Bits magnitude = bits & ~kSign, negative = Bits{0} - (bits >> (8 * sizeof(Bits) - 1));
    const Bits ordinal = kSign + ((magnitude ^ negative) - negative);
    return ordinal | (Bits{0} - (value != value));
  } else {
    return static_cast<Bits>(static_cast<Bits>(value) ^ (std::is_signed_v<T> ? kSign : 0));
  }
}

// Ordinal(a) > Ordinal(b), in fewer steps.
template <typename T>
inline bool IsAfter(T a, T b) {
  return !(a <= b) & (b == b);
}

}  // namespace mpi4node
