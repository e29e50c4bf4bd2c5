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
inline std::pair<void*, void*> DataOf(const Buffers<6>& buffers) {
  static char nothing[2];
  void* send = frame->inPlace != 0 ? MPI_IN_PLACE : buffers.at(0, frame->sendAddress);
  void* recv = buffers.at(1, frame->recvAddress);
  if (send == nullptr) send = &nothing[0];
  if (recv == nullptr || recv == send) recv = &nothing[1];
  return {send, recv};
}

// Counts or displacements. A rank without neighbours has empty lists, and Open MPI refuses null ones.
template <typename T>
T* ListOf(const Buffers<6>& buffers, size_t index) {
  static T empty[1];
  T* const numbers = buffers.at<T>(index);
  return numbers ? numbers : empty;
}

// Takes what Collective does, with lists of 64-bit numbers.
int LargeCollective(const Buffers<6>& buffers);

}  // namespace mpi4node
