// Collectives. The kind slot picks the operation, the mode slot its form.
#include "forms.h"

namespace mpi4node {
namespace {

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

int Root(double slot) { return Int(slot) == kRoot ? MPI_ROOT : Rank(slot); }

// The arguments are the send and receive buffers, then the counts and displacements of each.
int Collective(const Buffers<6>& buffers) {
  const int kind = Int(frame->kind);
  const MPI_Comm comm = comms[frame->comm];
#define ISSUE MPI4NODE_ISSUE
  if (kind == kBarrier) return ISSUE(Barrier, Ibarrier, comm);

  // MPICH refuses two equal addresses even when they carry nothing, and an empty array's is null.
  static char nothing[2];
  void* send = frame->inPlace != 0 ? MPI_IN_PLACE : buffers.at(0, frame->sendAddress);
  void* recv = buffers.at(1, frame->recvAddress);
  if (send == nullptr) send = &nothing[0];
  if (recv == nullptr || recv == send) recv = &nothing[1];
  const int send_count = Int(frame->sendCount), recv_count = Int(frame->recvCount), root = Root(frame->peer);
  const MPI_Datatype send_type = datatypes[frame->sendType], recv_type = datatypes[frame->recvType];
  const MPI_Op op = ops[frame->op];
  const auto list = [&](size_t index) {
    // A rank without neighbours has empty lists, and Open MPI refuses null ones.
    static int empty[1];
    int* const numbers = buffers.at<int>(index);
    return numbers ? numbers : empty;
  };

  switch (kind) {
    case kBcast:
      return ISSUE(Bcast, Ibcast, recv, recv_count, recv_type, root, comm);
    case kReduce:
      return ISSUE(Reduce, Ireduce, send, recv, send_count, send_type, op, root, comm);
    case kAllreduce:
      return ISSUE(Allreduce, Iallreduce, send, recv, send_count, send_type, op, comm);
    case kScan:
      return ISSUE(Scan, Iscan, send, recv, send_count, send_type, op, comm);
    case kExscan:
      return ISSUE(Exscan, Iexscan, send, recv, send_count, send_type, op, comm);
    case kReduceScatterBlock:
      return ISSUE(Reduce_scatter_block, Ireduce_scatter_block, send, recv, recv_count, send_type, op, comm);
    case kReduceScatter:
      return ISSUE(Reduce_scatter, Ireduce_scatter, send, recv, list(4), send_type, op, comm);
    case kGather:
      return ISSUE(Gather, Igather, send, send_count, send_type, recv, recv_count, recv_type, root, comm);
    case kAllgather:
      return ISSUE(Allgather, Iallgather, send, send_count, send_type, recv, recv_count, recv_type, comm);
    case kScatter:
      return ISSUE(Scatter, Iscatter, send, send_count, send_type, recv, recv_count, recv_type, root, comm);
    case kAlltoall:
      return ISSUE(Alltoall, Ialltoall, send, send_count, send_type, recv, recv_count, recv_type, comm);
    case kGatherv:
      return ISSUE(Gatherv, Igatherv, send, send_count, send_type, recv, list(4), list(5), recv_type, root,
                   comm);
    case kAllgatherv:
      return ISSUE(Allgatherv, Iallgatherv, send, send_count, send_type, recv, list(4), list(5), recv_type,
                   comm);
    case kScatterv:
      return ISSUE(Scatterv, Iscatterv, send, list(2), list(3), send_type, recv, recv_count, recv_type, root,
                   comm);
    case kAlltoallv:
      return ISSUE(Alltoallv, Ialltoallv, send, list(2), list(3), send_type, recv, list(4), list(5),
                   recv_type, comm);
    case kNeighborAllgather:
      return ISSUE(Neighbor_allgather, Ineighbor_allgather, send, send_count, send_type, recv, recv_count,
                   recv_type, comm);
    case kNeighborAllgatherv:
      return ISSUE(Neighbor_allgatherv, Ineighbor_allgatherv, send, send_count, send_type, recv, list(4),
                   list(5), recv_type, comm);
    case kNeighborAlltoall:
      return ISSUE(Neighbor_alltoall, Ineighbor_alltoall, send, send_count, send_type, recv, recv_count,
                   recv_type, comm);
    case kNeighborAlltoallv:
      return ISSUE(Neighbor_alltoallv, Ineighbor_alltoallv, send, list(2), list(3), send_type, recv, list(4),
                   list(5), recv_type, comm);
    default:
      return MPI_ERR_INTERN;
  }
#undef ISSUE
}

Napi::Value HasPersistentCollectives(Args) { return Js(FindPersistent("Bcast") != nullptr); }

const Chapter chapter{{"collective", Hot<6, Collective>},
                      {"hasPersistentCollectives", Cold<HasPersistentCollectives>}};

}  // namespace
}  // namespace mpi4node
