// ArrayBuffers over memory that JavaScript did not allocate, and waiting politely for it to change.
#include <sched.h>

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

int YieldCore() {
  sched_yield();
  return MPI_SUCCESS;
}

const Chapter chapter{{"pointerTo", Cold<PointerTo>},
                      {"externalBuffer", Cold<ExternalBuffer>},
                      {"detachBuffer", Cold<DetachBuffer>},
                      {"zeroMemory", Cold<ZeroMemory>},
                      {"yieldCore", Hot<YieldCore>}};

}  // namespace
}  // namespace mpi4node
