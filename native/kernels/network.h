// Bitonic networks, which sort and merge in registers, with no branch on the keys.
#pragma once

#include <algorithm>

#include "avx512.h"

namespace mpi4node {

template <typename T>
class Network {
  using L = Lanes<T>;
  using Vector = typename L::Vector;

 public:
  static constexpr size_t kMaxKeys = 16 * L::kCount;

  // Sorts up to kMaxKeys.
  template <unsigned kRows = 16>
  AVX512 static void Sort(T* keys, size_t count) {
    if constexpr (kRows > 2) {
      if (count <= kRows / 2 * L::kCount) return Sort<kRows / 2>(keys, count);
    }
    Vector rows[kRows];
    Load<kRows>(rows, keys, count);
    // The order runs down each lane and then on to the next, so that most steps need no shuffle.
    SortColumns<kRows>(rows);
    MergeColumns<kRows, 1>(rows);
    Transpose<kRows, kRows>(rows);
    Store<kRows>(keys, rows, count);
  }

  // Merges two sorted runs.
  AVX512 static void Merge(const T* left, ptrdiff_t left_count, const T* right, ptrdiff_t right_count,
                           T* to) {
    constexpr unsigned kRows = 4, kStep = kRows * L::kCount;
    // The upper half holds the greatest keys so far, and the lower half takes the next block.
    Vector rows[2 * kRows];
    ptrdiff_t unwritten = left_count + right_count;
    Load<kRows>(rows + kRows, left, left_count);
    for (ptrdiff_t a = kStep, b = 0; unwritten > 0; to += kStep, unwritten -= kStep) {
      ptrdiff_t takes_left;
      if (a + kStep <= left_count && b + kStep <= right_count) {
        takes_left = left[a] < right[b];
        const T* const heads[] = {right + b, left + a};
        UNROLLED for (unsigned i = 0; i < kRows; i++) {
          __builtin_prefetch(heads[takes_left] + 8 * kStep + i * L::kCount);
          rows[i] = L::Load(heads[takes_left] + i * L::kCount);
        }
      } else {
        takes_left = a < left_count && (b >= right_count || left[a] < right[b]);
        Load<kRows>(rows, takes_left ? left + a : right + b, takes_left ? left_count - a : right_count - b);
      }
      a += takes_left * kStep;
      b += (1 - takes_left) * kStep;
      Vector mirrored[kRows];
      UNROLLED for (unsigned i = 0; i < kRows; i++) mirrored[i] = L::Swap(rows[kRows - 1 - i], L::kCount - 1);
      UNROLLED for (unsigned i = 0; i < kRows; i++) rows[i] = mirrored[i];
      OrderRows<2 * kRows, kRows>(rows);
      OrderLanes<2 * kRows, L::kCount / 2>(rows);
      if (unwritten < kStep) return Store<kRows>(to, rows, unwritten);
      UNROLLED for (unsigned i = 0; i < kRows; i++) L::Store(to + i * L::kCount, rows[i]);
    }
  }

 private:
  template <unsigned kRows>
  AVX512_INLINE static void Load(Vector* rows, const T* keys, ptrdiff_t count) {
    UNROLLED for (ptrdiff_t i = 0; i < kRows; i++) {
      rows[i] = L::Load(keys + i * L::kCount, L::First(count - i * L::kCount));
    }
  }

  template <unsigned kRows>
  AVX512_INLINE static void Store(T* keys, const Vector* rows, ptrdiff_t count) {
    UNROLLED for (ptrdiff_t i = 0; i < kRows; i++) {
      L::Store(keys + i * L::kCount, rows[i], L::First(count - i * L::kCount));
    }
  }

  AVX512_INLINE static void Order(Vector& low, Vector& high) {
    const Vector least = L::Min(low, high);
    high = L::Other(low, high, least);
    low = least;
  }

  // Orders the rows that are kGap apart, then half as far, and so on.
  template <unsigned kRows, unsigned kGap>
  AVX512_INLINE static void OrderRows(Vector* rows) {
    if constexpr (kGap > 0) {
      UNROLLED for (unsigned i = 0; i < kRows; i++) {
        if (!(i & kGap)) Order(rows[i], rows[i + kGap]);
      }
      OrderRows<kRows, kGap / 2>(rows);
    }
  }

  // The same for the lanes of each row.
  template <unsigned kRows, unsigned kGap>
  AVX512_INLINE static void OrderLanes(Vector* rows) {
    if constexpr (kGap > 0) {
      UNROLLED for (unsigned i = 0; i < kRows; i++) {
        const Vector partners = L::Swap(rows[i], kGap);
        rows[i] = L::OtherWhere(kGap, rows[i], partners, L::Min(rows[i], partners));
      }
      OrderLanes<kRows, kGap / 2>(rows);
    }
  }

  template <unsigned kRows>
  AVX512_INLINE static void SortColumns(Vector* rows) {
    if constexpr (kRows > 1) {
      SortColumns<kRows / 2>(rows);
      SortColumns<kRows / 2>(rows + kRows / 2);
      UNROLLED for (unsigned i = 0; i < kRows / 2; i++) Order(rows[i], rows[kRows - 1 - i]);
      OrderRows<kRows, kRows / 4>(rows);
    }
  }

  // Merges sorted groups of kWidth columns in pairs, until one is left.
  template <unsigned kRows, unsigned kWidth>
  AVX512_INLINE static void MergeColumns(Vector* rows) {
    if constexpr (kWidth < L::kCount) {
      UNROLLED for (unsigned i = 0; i < kRows / 2; i++) {
        const Vector top = rows[i], bottom = L::Swap(rows[kRows - 1 - i], 2 * kWidth - 1);
        rows[i] = L::OtherWhere(kWidth, top, bottom, L::Min(top, bottom));
        rows[kRows - 1 - i] = L::Swap(L::Other(top, bottom, rows[i]), 2 * kWidth - 1);
      }
      OrderLanes<kRows, kWidth / 2>(rows);
      OrderRows<kRows, kRows / 2>(rows);
      MergeColumns<kRows, 2 * kWidth>(rows);
    }
  }

  // Each perfect shuffle moves one bit of a key's row number into its lane number.
  template <unsigned kRows, unsigned kLeft>
  AVX512_INLINE static void Transpose(Vector* rows) {
    if constexpr (kLeft > 1) {
      Vector next[kRows];
      UNROLLED for (unsigned i = 0; i < kRows; i++) {
        next[i] = L::Interleave(rows[i / 2], rows[(i + kRows) / 2], i % 2);
      }
      UNROLLED for (unsigned i = 0; i < kRows; i++) rows[i] = next[i];
      Transpose<kRows, kLeft / 2>(rows);
    }
  }
};

}  // namespace mpi4node
