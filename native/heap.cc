// Advice to the C allocator, from which JavaScript's arrays come. Every failure leaves things as they were.
#include <cstdlib>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "call.h"

namespace mpi4node {
namespace {

// The arguments are the least block that gets a mapping of its own, and the free bytes that the heap keeps.
Napi::Value KeepFreedMemory([[maybe_unused]] Args args) {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, static_cast<int>(Number(args, 0)));
  mallopt(M_TRIM_THRESHOLD, static_cast<int>(Number(args, 1)));
#endif
  return {};
}

const Chapter chapter{{"keepFreedMemory", Cold<KeepFreedMemory>}};

}  // namespace
}  // namespace mpi4node
