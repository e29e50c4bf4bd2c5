// Advice to the system about large arrays.
#include <sys/mman.h>

#include "../call.h"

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

const Chapter chapter{{"adviseHugePages", Cold<AdviseHugePages>}, {"discardPages", Cold<DiscardPages>}};

}  // namespace
}  // namespace mpi4node
