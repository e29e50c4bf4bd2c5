// A stable sort of numbers: ascending, NaN last, -0 equal to 0. An index may travel with each key.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "insertion.h"
#include "items.h"
#include "order.h"
#include "vectorize.h"

namespace mpi4node {

// Deals the keys into buckets over the range that they really span, and again within each large bucket.
// Every level takes several bits off that range, so no input is slow.
template <typename T, bool kIndexed>
class BucketSort {
  using Span = Items<T, kIndexed>;
  using Bits = decltype(Ordinal(T{}));

  static constexpr size_t kFewKeys = 32;
  // Up to this many keys, a level stays in the cache and can give each key a bucket.
  static constexpr size_t kCachedKeys = UINT16_MAX;
  // Dealing into more buckets than this outside the cache thrashes it.
  static constexpr size_t kFarBuckets = 1024;
  static constexpr int kMaxDigitBits = 16;

  struct Digit {
    Bits low;
    int shift;
    size_t values;
    size_t operator()(T key) const { return (Ordinal(key) - low) >> shift; }
  };

 public:
  // Sorts `data`, and leaves the result there or, if `into_spare`, in `spare`.
  static void Sort(Span data, Span spare, size_t count, bool into_spare) {
    if (count <= kFewKeys) return InsertionSort(data, into_spare ? spare : data, count);
    const auto [low, high] = Vectorized([=] { return Range(data.keys, count); });
    if (low == high) return into_spare ? spare.Copy(data, count) : void();
    const Digit digit = DigitFor(low, high, count);
    if (count <= kCachedKeys) return SortCached(data, spare, count, digit, into_spare);
    SortFar(data, spare, count, digit, into_spare);
  }

 private:
  static int Width(uint64_t value) { return 64 - __builtin_clzll(value); }

  static std::pair<Bits, Bits> Range(const T* keys, size_t count) {
    Bits low = ~Bits{0}, high = 0;
    for (size_t i = 0; i < count; i++) {
      low = std::min(low, Ordinal(keys[i]));
      high = std::max(high, Ordinal(keys[i]));
    }
    return {low, high};
  }

  // Calls `visit(i, digit)` for each key. The digits are worked out a block at a time, in vector registers.
  template <typename Visit>
  static void ForEachDigit(const T* keys, size_t count, Digit digit, Visit visit) {
    constexpr size_t kBlock = 256;
    Vectorized([=] {
      uint32_t digits[kBlock];
      for (size_t start = 0; start < count; start += kBlock) {
        const size_t size = std::min(kBlock, count - start);
        for (size_t i = 0; i < size; i++) digits[i] = digit(keys[start + i]);
        for (size_t i = 0; i < size; i++) visit(start + i, digits[i]);
      }
    });
  }

  static Digit DigitFor(Bits low, Bits high, size_t count) {
    const int shift = std::max(0, Width((high - low) | 1) - std::min(kMaxDigitBits, Width(count)));
    return {low, shift, static_cast<size_t>((high - low) >> shift) + 1};
  }

  static void SortCached(Span data, Span spare, size_t count, Digit digit, bool into_spare) {
    std::vector<uint16_t> next(digit.values);
    const std::unique_ptr<uint16_t[]> digits(new uint16_t[count]);
    Vectorized([=, to = digits.get()] {
      for (size_t i = 0; i < count; i++) to[i] = digit(data.keys[i]);
    });
    for (size_t i = 0; i < count; i++) {
      next[digits[i]]++;
      // The keys will reach `spare` in an order that the CPU cannot foresee.
      spare.Prefetch(i);
    }
    const size_t largest = Vectorized([&] {
      uint16_t most = 0;
      for (const uint16_t size : next) most = std::max(most, size);
      return most;
    });
    uint16_t total = 0;
    for (uint16_t& slot : next) total += std::exchange(slot, total);
    for (size_t i = 0; i < count; i++) spare.Set(next[digits[i]]++, data, i);
    if (largest > kFewKeys && digit.shift > 0) {
      size_t start = 0;
      for (const size_t end : next) {
        if (end - start > kFewKeys) Sort(spare + start, data + start, end - start, false);
        start = end;
      }
    }
    InsertionSort(spare, into_spare ? spare : data, count);
  }

  // Neighbouring digits share a bucket until it is full, which keeps the buckets even on skewed keys.
  static void SortFar(Span data, Span spare, size_t count, Digit digit, bool into_spare) {
    std::vector<size_t> sizes(digit.values);
    ForEachDigit(data.keys, count, digit, [slots = sizes.data()](size_t, uint32_t value) { slots[value]++; });
    const size_t full = std::max(count / kFarBuckets, kCachedKeys / 32);
    std::vector<uint16_t> bucket_of(digit.values);
    std::vector<size_t> next, first_digits, last_digits;
    for (size_t value = 0, total = 0; value < digit.values; total += sizes[value++]) {
      if (sizes[value] == 0) continue;
      if (next.empty() || total + sizes[value] - next.back() > full) {
        next.push_back(total);
        first_digits.push_back(value);
        last_digits.push_back(value);
      }
      last_digits.back() = value;
      bucket_of[value] = static_cast<uint16_t>(next.size() - 1);
    }
    ForEachDigit(data.keys, count, digit,
                 [=, slots = next.data(), buckets = bucket_of.data()](size_t i, uint32_t value) {
                   const size_t at = slots[buckets[value]]++;
                   spare.Prefetch(at + 64 / sizeof(T));
                   spare.Set(at, data, i);
                 });
    for (size_t bucket = 0, start = 0; bucket < next.size(); start = next[bucket++]) {
      const size_t size = next[bucket] - start;
      if (size <= kFewKeys || size > kCachedKeys) {
        Sort(spare + start, data + start, size, !into_spare);
        continue;
      }
      // The digits bound the bucket's range well enough to save a pass.
      const Bits low = digit.low + (static_cast<Bits>(first_digits[bucket]) << digit.shift);
      const Bits span =
          (static_cast<Bits>(last_digits[bucket] - first_digits[bucket] + 1) << digit.shift) - 1;
      SortCached(spare + start, data + start, size, DigitFor(low, low + span, size), !into_spare);
    }
  }
};

}  // namespace mpi4node
