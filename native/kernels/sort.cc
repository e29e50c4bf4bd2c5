// One rank's part of a distributed sort.
#include "sort.h"

#include "element.h"
#include "merge.h"
#include "register_sort.h"

namespace mpi4node {
namespace {

// Calls `body` with the items of the arguments (keys, other keys, indices?, other indices?) and their number.
template <typename Body>
Napi::Value WithItems(Args args, Body body) {
  const Array keys(args.Env(), args[0]), other(args.Env(), args[1]);
  const Array indices(args.Env(), args[2]), other_indices(args.Env(), args[3]);
  const bool indexed = args[2].IsTypedArray();
  const auto fits = [&](const Array& array, napi_typedarray_type type) {
    return array.type == type && array.length == keys.length;
  };
  if (!fits(other, keys.type)) return Mismatch(args);
  if (indexed && !(fits(indices, napi_float64_array) && fits(other_indices, napi_float64_array)))
    return Mismatch(args);
  return WithElements(keys, [&](auto* data) {
    using T = std::remove_pointer_t<decltype(data)>;
    T* const other_data = static_cast<T*>(other.data);
    if (!indexed)
      return body(Items<T, false>{data, nullptr}, Items<T, false>{other_data, nullptr}, keys.length);
    return body(Items<T, true>{data, static_cast<double*>(indices.data)},
                Items<T, true>{other_data, static_cast<double*>(other_indices.data)}, keys.length);
  });
}

template <typename T, bool kIndexed>
void Sort(Items<T, kIndexed> data, Items<T, kIndexed> spare, size_t count) {
  if constexpr (kSortsInRegisters<T> && !kIndexed) {
    if (HasAvx512()) return SortInRegisters(data.keys, spare.keys, count);
  }
  if (std::is_sorted(data.keys, data.keys + count, [](T a, T b) { return IsAfter(b, a); })) return;
  BucketSort<T, kIndexed>::Sort(data, spare, count, false);
}

template <typename T, bool kIndexed>
void MergeRuns(Items<T, kIndexed> from, Items<T, kIndexed> to, size_t middle, size_t end) {
  if constexpr (kSortsInRegisters<T> && !kIndexed) {
    if (HasAvx512()) return MergeInRegisters(from.keys, to.keys, middle, end);
  }
  Merge(from, to, middle, end);
}

Napi::Value SortKeys(Args args) {
  return WithItems(args, [](auto data, auto spare, size_t count) {
    Sort(data, spare, count);
    return Napi::Value();
  });
}

Napi::Value MergeKeys(Args args) {
  return WithItems(args, [&](auto from, auto to, size_t count) {
    const size_t start = Number(args, 4), middle = Number(args, 5), end = Number(args, 6);
    if (start > middle || middle > end || end > count) return Mismatch(args);
    MergeRuns(from + start, to + start, middle - start, end - start);
    return Napi::Value();
  });
}

const Chapter chapter{{"sortKeys", Cold<SortKeys>}, {"mergeKeys", Cold<MergeKeys>}};

}  // namespace
}  // namespace mpi4node
