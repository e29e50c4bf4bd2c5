// ArrayBuffers over memory that JavaScript did not allocate, and waiting politely for it to change.
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "call.h"

namespace mpi4node {
namespace {

Napi::Value PointerTo(Args args) { return PointerValue(Address(args.Env(), args[0])); }

// The buffer has no finalizer: its owner detaches it before the memory goes.
Napi::Value ExternalBuffer(Args args) {
  return Napi::ArrayBuffer::New(args.Env(), Pointer(args, 0), static_cast<size_t>(Number(args, 1)));
}

Napi::Value DetachBuffer(Args args) {
  args[0].As<Napi::ArrayBuffer>().Detach();
  return {};
}

Napi::Value ZeroMemory(Args args) {
  std::memset(Pointer(args, 0), 0, static_cast<size_t>(Number(args, 1)));
  return {};
}

#ifdef __linux__
constexpr uintptr_t kHugePage = 2 << 20;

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
Napi::Value UseHugePages([[maybe_unused]] Args args) {
#ifdef __linux__
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, of Linux 6.1
  void* const start = Pointer(args, 0);
  const auto bytes = static_cast<size_t>(Number(args, 1));
  if (!args[2].As<Napi::Boolean>()) {
    madvise(start, bytes, MADV_HUGEPAGE);
    return {};
  }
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

int YieldCore() {
  sched_yield();
  return MPI_SUCCESS;
}

const Chapter chapter{{"pointerTo", Cold<PointerTo>},
                      {"externalBuffer", Cold<ExternalBuffer>},
                      {"detachBuffer", Cold<DetachBuffer>},
                      {"zeroMemory", Cold<ZeroMemory>},
                      {"useHugePages", Cold<UseHugePages>},
                      {"mapAligned", Cold<MapAligned>},
                      {"unmap", Cold<Unmap>},
                      {"yieldCore", Hot<YieldCore>}};

}  // namespace
}  // namespace mpi4node
