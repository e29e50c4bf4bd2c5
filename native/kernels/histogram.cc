// Counts numbers into bins of equal width.
#include <algorithm>
#include <cmath>
#include <limits>

#include "element.h"
#include "vectorize.h"

namespace mpi4node {
namespace {

template <typename T>
void Count(const T* values, size_t count, const double* edges, int bins, uint32_t* counts) {
  constexpr size_t kBlock = 128;
  const double low = edges[0], high = edges[bins], scale = bins / (high - low);
  // Close to an edge, rounding can put the computed bin one off. There the edges have the last word, as in
  // NumPy.
  const double clear =
      0.5 - 4 * std::numeric_limits<double>::epsilon() * (std::abs(low) + std::abs(high)) * scale;
  int32_t found[kBlock];
  for (size_t start = 0; start < count; start += kBlock) {
    const T* const block = values + start;
    const size_t size = std::min(kBlock, count - start);
    for (size_t i = 0; i < kBlock; i += 64 / sizeof(T)) __builtin_prefetch(block + 4 * kBlock + i);
    int32_t doubts = 0;
    for (size_t i = 0; i < size; i++) {
      const double x = block[i];
      // What lies outside goes to the middle of one bin more.
      const double place = (x >= low) & (x <= high) ? (x - low) * scale : bins + 0.5;
      const int32_t bin = static_cast<int32_t>(place);
      found[i] = std::abs(place - bin - 0.5) < clear ? bin : ~bin;
      doubts |= found[i];
    }
    for (size_t i = 0; doubts < 0 && i < size; i++) {
      if (found[i] >= 0) continue;
      const double x = block[i];
      const int32_t bin = std::min(~found[i], bins - 1);
      found[i] =
          x >= low && x <= high ? bin - (x < edges[bin]) + (x >= edges[bin + 1] && bin < bins - 1) : bins;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < size; i++) counts[found[i]]++;
  }
}

// Arguments: count, array, offset, edges, counts.
Napi::Value CountIntoBins(Args args) {
  const size_t count = Number(args, 0), offset = Number(args, 2);
  const Array array(args.Env(), args[1]), edges(args.Env(), args[3]), counts(args.Env(), args[4]);
  if (!array.Has(offset, count) || edges.type != napi_float64_array || counts.type != napi_uint32_array)
    return Mismatch(args);
  if (edges.length < 2 || edges.length > 1 << 30 || counts.length != edges.length) return Mismatch(args);
  const auto* const bounds = static_cast<const double*>(edges.data);
  const int bins = edges.length - 1;
  const double scale = bins / (bounds[bins] - bounds[0]);
  if (!(scale > 0 && std::isfinite(scale))) return Mismatch(args);
  WithElements(array, [&](const auto* values) {
    Vectorized([&] { Count(values + offset, count, bounds, bins, static_cast<uint32_t*>(counts.data)); });
  });
  return {};
}

const Chapter chapter{{"countIntoBins", Cold<CountIntoBins>}};

}  // namespace
}  // namespace mpi4node
