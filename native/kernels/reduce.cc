// Sums, dot products and extremes of stored elements, in loops that the compiler vectorizes.
#include <algorithm>
#include <type_traits>

#include "element.h"
#include "order.h"
#include "quad.h"
#include "vectorize.h"

namespace mpi4node {
namespace {

// Asks for the elements further on, since the CPU's own prefetcher stops at the end of each page.
void PrefetchBeyond(const void* at) {
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(at) + 512), 0, 3);
}

// Sums the products of the arrays' elements. Several streams draw more from memory than one.
template <typename... T>
double SumFloats(size_t count, const T*... arrays) {
  constexpr size_t kStep = 2 * kQuad, kStreams = 4;
  const size_t length = count / (kStreams * kStep) * kStep;
  Quad sums[2 * kStreams] = {};
  for (size_t i = 0; i < length; i += kStep) {
    for (size_t stream = 0; stream < kStreams; stream++) {
      const size_t at = stream * length + i;
      AddProducts(sums[2 * stream], (arrays + at)...);
      AddProducts(sums[2 * stream + 1], (arrays + at + kQuad)...);
      (PrefetchBeyond(arrays + at), ...);
    }
  }
  double rest = 0;
  for (size_t i = kStreams * length; i < count; i++) rest += (double{arrays[i]} * ...);
  return Total(sums, rest);
}

// Integers are summed in two halves, each of which stays exact as a double for this many terms.
constexpr size_t kMaxTerms = 1 << 20;

struct Halves {
  double high, low;
};

template <typename Term>
Halves SumIntegers(size_t count, Term term) {
  // Moving signed terms up by 2^63 needs only unsigned shifts, which every vector unit has.
  constexpr uint64_t kBias = std::is_signed_v<decltype(term(0))> ? uint64_t{1} << 63 : 0;
  uint64_t high = 0, wrapped = 0;
  for (size_t i = 0; i < count; i++) {
    const uint64_t biased = static_cast<uint64_t>(term(i)) ^ kBias;
    high += biased >> 32;
    wrapped += biased;
  }
  const double low = wrapped - (high << 32);
  return {static_cast<double>(high) - static_cast<double>(count * (kBias >> 32)), low};
}

template <typename T>
Halves SumOfProducts(const T* a, const T* b, size_t count) {
  if constexpr (std::is_floating_point_v<T>) {
    return {0, b ? SumFloats(count, a, b) : SumFloats(count, a)};
  } else {
    using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    if constexpr (sizeof(T) < 8) {
      if (b) return SumIntegers(count, [=](size_t i) { return Wide{a[i]} * b[i]; });
    }
    return SumIntegers(count, [=](size_t i) { return Wide{a[i]}; });
  }
}

// The position of the first NaN, or else of the first extreme.
template <bool kMax, typename T>
size_t FindExtreme(const T* values, size_t count) {
  const auto merit = [](T value) {
    if constexpr (kMax)
      return Ordinal(value);
    else if constexpr (std::is_floating_point_v<T>)
      return Ordinal(-value);
    else
      return ~Ordinal(value);
  };
  // Most blocks hold nothing better, which one comparison an element shows. The others are searched for their
  // extreme alone, and only the one that holds the winner for its place.
  constexpr size_t kBlock = 256;
  using Flag = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  T leader = values[0];
  size_t at = 0;
  for (size_t start = 0; start < count && leader == leader; start += kBlock) {
    const size_t end = std::min(count, start + kBlock);
    Flag improves = 0;
    for (size_t i = start; i < end; i++)
      improves |= (kMax ? values[i] <= leader : values[i] >= leader) ? 0 : ~Flag{0};
    if (!improves) continue;
    auto best = merit(leader);
    for (size_t i = start; i < end; i++) best = std::max(best, merit(values[i]));
    // Where block after block improves, the extreme tends to be at the end.
    size_t last = end - 1;
    while (last > start && merit(values[last]) != best) last--;
    leader = values[last];
    at = start;
  }
  const auto best = merit(leader);
  while (at + 1 < count && merit(values[at]) != best) at++;
  return at;
}

// Arguments: count, result, a, a's offset, and optionally b, b's offset.
Napi::Value SumRange(Args args) {
  const size_t count = Number(args, 0), a_offset = Number(args, 3);
  const Array result(args.Env(), args[1]), a(args.Env(), args[2]);
  const bool is_dot = args.Length() > 4;
  const Array b = is_dot ? Array(args.Env(), args[4]) : a;
  const size_t b_offset = is_dot ? Number(args, 5) : a_offset;
  if (count > kMaxTerms || !a.Has(a_offset, count) || !b.Has(b_offset, count) || a.type != b.type)
    return Mismatch(args);
  if (result.type != napi_float64_array || result.length < 2) return Mismatch(args);
  *static_cast<Halves*>(result.data) = WithElements(a, [&](const auto* first) {
    const auto* second = is_dot ? static_cast<decltype(first)>(b.data) + b_offset : nullptr;
    return Vectorized([&] { return SumOfProducts(first + a_offset, second, count); });
  });
  return {};
}

// Arguments: count, whether to find the greatest, array, offset.
Napi::Value FindExtremeInRange(Args args) {
  const size_t count = Number(args, 0), offset = Number(args, 3);
  const bool is_max = args[1].As<Napi::Boolean>();
  const Array array(args.Env(), args[2]);
  if (count == 0 || !array.Has(offset, count)) return Mismatch(args);
  return Js(WithElements(array, [&](const auto* values) {
    return Vectorized([&] {
      return is_max ? FindExtreme<true>(values + offset, count) : FindExtreme<false>(values + offset, count);
    });
  }));
}

const Chapter chapter{{"sumRange", Cold<SumRange>}, {"findExtreme", Cold<FindExtremeInRange>}};

}  // namespace
}  // namespace mpi4node
