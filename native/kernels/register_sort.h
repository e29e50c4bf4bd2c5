// The stable sort and merge of keys with no indices, on AVX-512.
//
// Quicksort and networks are not stable, but that shows only among equal keys with different bits: zeros and
// NaNs. So those are set aside in their order.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#if defined(__x86_64__)
#include "quicksort.h"
#endif

namespace mpi4node {

template <typename T>
void SortInRegisters(T* keys, T* spare, size_t count);

template <typename T>
void MergeInRegisters(const T* from, T* to, size_t middle, size_t end);

#if !defined(__x86_64__)
template <typename T>
constexpr bool kSortsInRegisters = false;
#else
template <typename T>
constexpr bool kSortsInRegisters = sizeof(T) >= 4;

// The first key that is NaN or -0, or else `count`.
template <typename T>
AVX512 size_t FindIrregular(const T* keys, size_t count) {
  using L = Lanes<T>;
  constexpr int kNanOrNegativeZero = 0x85;
  for (size_t at = 0; at < count; at += L::kCount) {
    const __m512i v = at + L::kCount <= count ? L::Load(keys + at) : L::Load(keys + at, L::First(count - at));
    const unsigned found = L::kWide ? _mm512_fpclass_pd_mask(__m512d(v), kNanOrNegativeZero)
                                    : _mm512_fpclass_ps_mask(__m512(v), kNanOrNegativeZero);
    if (found) return at + __builtin_ctz(found);
  }
  return count;
}

template <typename T>
void SortInRegisters(T* keys, T* spare, size_t count) {
  if constexpr (std::is_floating_point_v<T>) {
    if (FindIrregular(keys, count) < count) {
      // Zeros fill `spare` from its front, and NaNs from its back.
      size_t regular = 0, zeros = 0, nans = 0;
      for (size_t i = 0; i < count; i++) {
        const T key = keys[i];
        keys[regular] = spare[zeros] = spare[count - 1 - nans] = key;
        regular += std::islessgreater(key, T{0});
        nans += key != key;
        zeros = i + 1 - regular - nans;
      }
      Quicksort<T>::Sort(keys, regular);
      T* const positives = std::lower_bound(keys, keys + regular, T{0});
      std::copy_backward(positives, keys + regular, keys + regular + zeros);
      std::copy_n(spare, zeros, positives);
      std::reverse_copy(spare + count - nans, spare + count, keys + count - nans);
      return;
    }
  }
  Quicksort<T>::Sort(keys, count);
}

// Merges the sorted runs [0, middle) and [middle, end) of `from` into `to`.
template <typename T>
void MergeInRegisters(const T* from, T* to, size_t middle, size_t end) {
  const T *left = from, *right = from + middle;
  // Moves the keys at the front of both runs that belong to one group.
  const auto take = [&](auto belongs, bool are_equal) {
    const size_t lefts = std::partition_point(left, from + middle, belongs) - left;
    const size_t rights = std::partition_point(right, from + end, belongs) - right;
    if (are_equal || lefts == 0 || rights == 0 || left[lefts - 1] <= right[0])
      std::copy_n(right, rights, std::copy_n(left, lefts, to));
    else
      Network<T>::Merge(left, lefts, right, rights, to);
    left += lefts;
    right += rights;
    to += lefts + rights;
  };
  if constexpr (std::is_floating_point_v<T>) {
    take([](T key) { return key < 0; }, false);
    take([](T key) { return key == 0; }, true);
    take([](T key) { return key > 0; }, false);
  }
  take([](T) { return true; }, std::is_floating_point_v<T>);
}
#endif

}  // namespace mpi4node
