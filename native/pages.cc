// Advice to the system about the pages of large arrays and windows.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "call.h"

namespace mpi4node {
namespace {

constexpr uintptr_t kHugePage = 2 << 20;

// Covers the whole huge pages inside a typed array.
void Advise(Args args, int advice) {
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

#ifdef __linux__
// A second mapping of shared memory, which starts `skew` bytes into a huge page. Null if there is none to be
// had.
char* MapAgain(void* start, size_t bytes, size_t skew) {
  const size_t room_bytes = bytes + 2 * kHugePage;
  auto* const room =
      static_cast<char*>(mmap(nullptr, room_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (room == MAP_FAILED) return nullptr;
  char* const alias = room + (-reinterpret_cast<uintptr_t>(room) & (kHugePage - 1)) + skew;
  // The system call itself, since MPI libraries hook mremap to track memory that moves.
  if (syscall(SYS_mremap, start, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, alias) == -1) {
    munmap(room, room_bytes);
    return nullptr;
  }
  if (alias > room) munmap(room, alias - room);
  munmap(alias + bytes, room + room_bytes - (alias + bytes));
  return alias;
}
#endif

// Every failure leaves ordinary pages, which work as well.
Napi::Value CollapseHugePages([[maybe_unused]] Args args) {
#ifdef __linux__
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, of Linux 6.1
  void* const start = Pointer(args, 0);
  const auto bytes = static_cast<size_t>(Number(args, 1));
  // Shared memory gets huge pages only on request, through an aligned mapping, where it has a page already.
  if (char* const alias = MapAgain(start, bytes, 0)) {
    for (size_t at = 0; at < bytes; at += kHugePage) alias[at] = 0;
    madvise(alias, bytes, kCollapse);
    munmap(alias, bytes);
  }
#endif
  return {};
}

Napi::Value MapAligned([[maybe_unused]] Args args) {
  void* alias = nullptr;
#ifdef __linux__
  const auto bytes = static_cast<size_t>(Number(args, 1));
  alias = MapAgain(Pointer(args, 0), bytes, static_cast<size_t>(Number(args, 2)));
  // The contents stay. Pages in both mappings would count twice towards the resident size.
  if (alias) madvise(Pointer(args, 0), bytes, MADV_DONTNEED);
#endif
  return PointerValue(alias);
}

Napi::Value Unmap(Args args) {
  munmap(Pointer(args, 0), static_cast<size_t>(Number(args, 1)));
  return {};
}

const Chapter chapter{{"adviseHugePages", Cold<AdviseHugePages>},
                      {"discardPages", Cold<DiscardPages>},
                      {"collapseHugePages", Cold<CollapseHugePages>},
                      {"mapAligned", Cold<MapAligned>},
                      {"unmap", Cold<Unmap>}};

}  // namespace
}  // namespace mpi4node
