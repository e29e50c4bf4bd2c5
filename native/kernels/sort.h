// A stable sort of numbers: ascending, NaN last, -0 equal to 0. An index may travel with each key.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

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
  static constexpr size_t kCachedKeys = 1 << 16;
  // Dealing into more buckets than this outside the cache thrashes it.
  static constexpr size_t kFarBuckets = 512;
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
    if (count <= kFewKeys) return Insert(data, into_spare ? spare : data, count);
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
    const int shift =
        std::max(0, Width((high - low) | 1) - std::min(kMaxDigitBits, Width(count + count / 2)));
    return {low, shift, static_cast<size_t>((high - low) >> shift) + 1};
  }

  // Insertion sort, which is quick when every key is already near its place. `from` may be `to`.
  static void Insert(Span from, Span to, size_t count) {
    for (size_t i = 0; i < count; i++) {
      const T key = from.keys[i];
      const double index = kIndexed ? from.indices[i] : 0;
      size_t at = i;
      for (; at > 0 && !(to.keys[at - 1] <= key) && key == key; at--) to.Set(at, to, at - 1);
      to.keys[at] = key;
      if constexpr (kIndexed) to.indices[at] = index;
    }
  }

  static void SortCached(Span data, Span spare, size_t count, Digit digit, bool into_spare) {
    std::vector<uint32_t> next(digit.values);
    ForEachDigit(data.keys, count, digit, [slots = next.data()](size_t, uint32_t value) { slots[value]++; });
    uint32_t total = 0, largest = 0;
    for (uint32_t& slot : next) {
      largest = std::max(largest, slot);
      total += std::exchange(slot, total);
    }
    ForEachDigit(data.keys, count, digit,
                 [=, slots = next.data()](size_t i, uint32_t value) { spare.Set(slots[value]++, data, i); });
    if (largest > kFewKeys && digit.shift > 0) {
      uint32_t start = 0;
      for (const uint32_t end : next) {
        if (end - start > kFewKeys) Sort(spare + start, data + start, end - start, false);
        start = end;
      }
    }
    Insert(spare, into_spare ? spare : data, count);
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
                   __builtin_prefetch(spare.keys + at + 64 / sizeof(T), 1);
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
