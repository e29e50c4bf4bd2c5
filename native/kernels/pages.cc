// Advice to the system and to the cache about large arrays.
#include <sys/mman.h>

#include "element.h"

namespace mpi4node {
namespace {

// Covers the whole huge pages inside a typed array.
void Advise(Args args, int advice) {
  constexpr uintptr_t kHugePage = 2 << 20;
  const auto address = reinterpret_cast<uintptr_t>(Address(args.Env(), args[0]));
  const uintptr_t start = (address + kHugePage - 1) & -kHugePage;
  const uintptr_t end = (address + args[0].As<Napi::TypedArray>().ByteLength()) & -kHugePage;
  if (start < end) madvise(reinterpret_cast<void*>(start), end - start, advice);
}

// Touching fresh memory costs more in page faults than most loops over it do.
Napi::Value AdviseHugePages([[maybe_unused]] Args args) {
#ifdef MADV_HUGEPAGE
  Advise(args, MADV_HUGEPAGE);
#endif
  return {};
}

Napi::Value DiscardPages(Args args) {
  Advise(args, MADV_DONTNEED);
  return {};
}

// Arguments: array, the bytes of an element, and a table with the start and number of its offsets to use.
// A loop this short has a hundred cache misses under way at once, where one in JavaScript has a dozen.
Napi::Value PrefetchAt(Args args) {
  const Array array(args.Env(), args[0]), table(args.Env(), args[2]);
  const size_t extent = Number(args, 1), first = Number(args, 3), count = Number(args, 4);
  if (!table.Has(first, count)) return Mismatch(args);
  WithElements(table, [&](const auto* offsets) {
    for (size_t i = first; i < first + count; i++) {
      // A prefetch cannot fault, whatever the address.
      const uintptr_t address =
          reinterpret_cast<uintptr_t>(array.data) + static_cast<int64_t>(offsets[i]) * extent;
      __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
    }
    // GCC drops a function that only prefetches.
    asm volatile("");
  });
  return {};
}

const Chapter chapter{{"prefetchAt", Cold<PrefetchAt>},
                      {"adviseHugePages", Cold<AdviseHugePages>},
                      {"discardPages", Cold<DiscardPages>}};

}  // namespace
}  // namespace mpi4node
