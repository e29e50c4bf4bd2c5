// A quicksort in place that compares a register of keys at a time. Floats must not be NaN or -0.
#pragma once

#include <algorithm>

#include "network.h"

namespace mpi4node {

template <typename T>
class Quicksort {
  using L = Lanes<T>;
  using Vector = typename L::Vector;

  static constexpr unsigned kRows = 4, kBlock = kRows * L::kCount;
  static constexpr size_t kAhead = 8 * kBlock;
  static constexpr size_t kManyKeys = 4096;
  static_assert(2 * kBlock <= Network<T>::kMaxKeys);

 public:
  // `patience` is how many levels may pass before keys that defeat the pivots go to a sort that none defeat.
  AVX512 static void Sort(T* keys, size_t count, int patience = 80) {
    while (count > Network<T>::kMaxKeys) {
      // Sorted keys, and long runs of one key, take one pass that only reads.
      if (count >= kManyKeys && IsAscending(keys, count)) return;
      if (patience-- == 0) return std::sort(keys, keys + count);
      const T pivot = ChoosePivot(keys, count);
      size_t below = Partition<false>(keys, count, pivot);
      // If the pivot is the least key, all its copies are set aside at once.
      if (below == 0)
        below = Partition<true>(keys, count, pivot);
      else
        Sort(keys, below, patience);
      keys += below;
      count -= below;
    }
    Network<T>::Sort(keys, count);
  }

 private:
  // Stops at the first key that is out of order.
  AVX512_INLINE static bool IsAscending(const T* keys, size_t count) {
    if (keys[count - 1] < keys[0]) return false;
    size_t at = 0;
    for (; at + L::kCount < count; at += L::kCount) {
      if (L::Less(L::Load(keys + at + 1), L::Load(keys + at))) return false;
    }
    return std::is_sorted(keys + at, keys + count);
  }

  // The median of a sample, which is larger where a level costs more.
  AVX512_INLINE static T ChoosePivot(const T* keys, size_t count) {
    T sample[Network<T>::kMaxKeys];
    if (count < kManyKeys) {
      const auto median = [](T a, T b, T c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); };
      const size_t step = count / 9;
      for (size_t i = 0; i < 3; i++) {
        const T* const first = keys + step / 2 + i * step;
        sample[i] = median(first[0], first[3 * step], first[6 * step]);
      }
      return median(sample[0], sample[1], sample[2]);
    }
    constexpr size_t kSize = 64;
    // Each is taken from a different place in its stretch, or periodic keys would all look alike.
    const size_t step = count / kSize;
    for (uint32_t i = 0; i < kSize; i++) sample[i] = keys[i * step + (step * (i * 40503 & 0xffff) >> 16)];
    Network<T>::template Sort<kSize / L::kCount>(sample, kSize);
    return sample[kSize / 2];
  }

  // Writes the keys of one register to the two ends of the gap from `low` to `high`.
  template <bool kOrEqual>
  struct Dealer {
    Vector pivots;
    T *low, *high;

    AVX512_INLINE unsigned GoLow(Vector v) const {
      return kOrEqual ? L::Less(pivots, v) ^ L::First(L::kCount) : L::Less(v, pivots);
    }

    // May overwrite a whole register's room at each end.
    AVX512_INLINE void Deal(Vector v) {
      const unsigned mask = GoLow(v);
      const size_t lows = __builtin_popcount(mask);
      if constexpr (L::kWide) {
        v = L::Separate(v, mask);
        L::Store(low, v);
        L::Store(high - L::kCount, v);
      } else {
        L::Store(low, L::Compress(v, mask));
        L::Store(high - L::kCount, L::Swap(L::Compress(v, ~mask), L::kCount - 1));
      }
      low += lows;
      high += lows - L::kCount;
    }

    // Writes only the keys of `present`, and nothing else.
    AVX512_INLINE void DealExactly(Vector v, unsigned present) {
      const unsigned mask = GoLow(v) & present;
      const size_t lows = __builtin_popcount(mask), highs = __builtin_popcount(present) - lows;
      L::Store(low, L::Compress(v, mask), (1u << lows) - 1);
      L::Store(high - highs, L::Compress(v, present & ~mask), (1u << highs) - 1);
      low += lows;
      high -= highs;
    }
  };

  // Moves the keys below the pivot to the front, and returns their number.
  template <bool kOrEqual>
  AVX512 static size_t Partition(T* keys, size_t count, T pivot) {
    // A block from each end waits in registers, which leaves room to write to.
    Vector held[2 * kRows];
    UNROLLED for (unsigned i = 0; i < kRows; i++) {
      held[i] = L::Load(keys + i * L::kCount);
      held[kRows + i] = L::Load(keys + count - kBlock + i * L::kCount);
    }
    Dealer<kOrEqual> dealer{L::All(pivot), keys, keys + count};
    T *first = keys + kBlock, *last = keys + count - kBlock;
    while (last - first >= kBlock) {
      // Reading from the end with less room keeps a block's room at both.
      const T* from;
      if (first - dealer.low <= kBlock) {
        from = first;
        first += kBlock;
        UNROLLED for (unsigned i = 0; i < kRows; i++) __builtin_prefetch(from + kAhead + i * L::kCount);
      } else {
        from = last -= kBlock;
        UNROLLED for (unsigned i = 0; i < kRows; i++) __builtin_prefetch(from - kAhead + i * L::kCount);
      }
      Vector rows[kRows];
      UNROLLED for (unsigned i = 0; i < kRows; i++) rows[i] = L::Load(from + i * L::kCount);
      UNROLLED for (unsigned i = 0; i < kRows; i++) dealer.Deal(rows[i]);
    }
    Vector rest[kRows];
    UNROLLED for (unsigned i = 0; i < kRows; i++) rest[i] = L::Load(first + i * L::kCount);
    UNROLLED for (ptrdiff_t i = 0; i < kRows; i++) {
      dealer.DealExactly(rest[i], L::First(last - first - i * L::kCount));
    }
    UNROLLED for (unsigned i = 1; i < 2 * kRows; i++) dealer.Deal(held[i]);
    dealer.DealExactly(held[0], L::First(L::kCount));
    return dealer.low - keys;
  }
};

}  // namespace mpi4node
