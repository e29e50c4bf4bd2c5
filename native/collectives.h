// What the collectives with 32-bit and 64-bit counts share.
#pragma once

#include "call.h"

namespace mpi4node {

// The order is that of Collective in lib/binding/collectives.ts.
enum Kind {
  kBarrier,
  kBcast,
  kReduce,
  kAllreduce,
  kScan,
  kExscan,
  kReduceScatterBlock,
  kGather,
  kAllgather,
  kScatter,
  kAlltoall,
  kReduceScatter,
  kGatherv,
  kAllgatherv,
  kScatterv,
  kAlltoallv,
  kNeighborAllgather,
  kNeighborAllgatherv,
  kNeighborAlltoall,
  kNeighborAlltoallv,
};

// The value of ROOT in lib/binding/constants.ts.
constexpr int kRoot = -1000004;

inline int Root(double slot) { return Int(slot) == kRoot ? MPI_ROOT : Rank(slot); }

// The send and receive buffers. MPICH refuses two equal addresses even when they carry nothing, and an empty
// array's is null.
inline std::pair<void*, void*> DataOf(const Buffers<2>& buffers) {
  static char nothing[2];
  void* send = frame->inPlace != 0 ? MPI_IN_PLACE : buffers.at(0, frame->sendAddress);
  void* recv = buffers.at(1, frame->recvAddress);
  if (send == nullptr) send = &nothing[0];
  if (recv == nullptr || recv == send) recv = &nothing[1];
  return {send, recv};
}

// The counts and displacements of each side, whose addresses are in the frame.
template <typename T>
struct Lists {
  static T* At(double address) { return reinterpret_cast<T*>(static_cast<intptr_t>(address)); }

  T *send_counts = At(frame->sendCounts), *send_starts = At(frame->sendStarts);
  T *recv_counts = At(frame->recvCounts), *recv_starts = At(frame->recvStarts);
};

// Takes what Collective does, with lists of 64-bit numbers.
int LargeCollective(const Buffers<2>& buffers);

}  // namespace mpi4node
