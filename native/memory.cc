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

// Every failure leaves ordinary pages, which work as well.
Napi::Value UseHugePages([[maybe_unused]] Args args) {
#ifdef __linux__
  constexpr uintptr_t kHugePage = 2 << 20;
  constexpr int kCollapse = 25;  // MADV_COLLAPSE, of Linux 6.1
  void* const start = Pointer(args, 0);
  const auto bytes = static_cast<size_t>(Number(args, 1));
  if (!args[2].As<Napi::Boolean>()) {
    madvise(start, bytes, MADV_HUGEPAGE);
    return {};
  }
  // Shared memory gets huge pages only on request, through an aligned mapping, where it has a page already.
  void* const room = mmap(nullptr, bytes + kHugePage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return {};
  auto* const alias =
      reinterpret_cast<char*>((reinterpret_cast<uintptr_t>(room) + kHugePage - 1) & -kHugePage);
  // The system call itself, since MPI libraries hook mremap to track memory that moves.
  if (syscall(SYS_mremap, start, 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, alias) != -1) {
    for (size_t at = 0; at < bytes; at += kHugePage) alias[at] = 0;
    madvise(alias, bytes, kCollapse);
  }
  munmap(room, bytes + kHugePage);
#endif
  return {};
}

int YieldCore() {
  sched_yield();
  return MPI_SUCCESS;
}

const Chapter chapter{{"pointerTo", Cold<PointerTo>},       {"externalBuffer", Cold<ExternalBuffer>},
                      {"detachBuffer", Cold<DetachBuffer>}, {"zeroMemory", Cold<ZeroMemory>},
                      {"useHugePages", Cold<UseHugePages>}, {"yieldCore", Hot<YieldCore>}};

}  // namespace
}  // namespace mpi4node
