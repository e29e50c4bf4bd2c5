// The call frame: numbers that JavaScript writes before a hot call and reads after it.
#pragma once

namespace mpi4node {

// lib/binding/frame.ts lists the same names in the same order, and checks that at load.
// clang-format off
#define MPI4NODE_SLOTS(X) \
  X(kind) X(mode) X(request) X(comm) X(peer) X(tag) X(sendCount) X(sendType) X(recvCount) X(recvType) \
  X(recvPeer) X(recvTag) X(op) X(inPlace) X(byteOffset) X(sendAddress) X(recvAddress) \
  X(sendCounts) X(sendStarts) X(recvCounts) X(recvStarts) X(window) X(targetOffset) X(targetCount) X(targetType) \
  X(result) X(statusSource) X(statusTag) X(statusBytes) X(statusError)
// clang-format on

struct Frame {
#define MPI4NODE_FIELD(name) double name;
  MPI4NODE_SLOTS(MPI4NODE_FIELD)
#undef MPI4NODE_FIELD
};

// A call reads its slots before it enters MPI, and writes results only afterwards.
inline Frame* frame = nullptr;

inline int Int(double slot) { return static_cast<int>(slot); }

enum Mode { kBlocking, kNonblocking, kPersistent, kTested };

}  // namespace mpi4node
