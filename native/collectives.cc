// Collectives. The kind slot picks the operation, the mode slot its form.
#include "collectives.h"

#include "forms.h"

namespace mpi4node {
namespace {

// The arguments are the send and receive buffers.
int Collective(const Buffers<2>& buffers) {
  const int kind = Int(frame->kind);
  const MPI_Comm comm = comms[frame->comm];
#define ISSUE MPI4NODE_ISSUE
  if (kind == kBarrier) return ISSUE(Barrier, Ibarrier, comm);
  // The tag slot says that the lists have 64 bits.
  if (kind >= kGatherv && frame->tag != 0) return LargeCollective(buffers);

  const auto [send, recv] = DataOf(buffers);
  const int send_count = Int(frame->sendCount), recv_count = Int(frame->recvCount), root = Root(frame->peer);
  const MPI_Datatype send_type = datatypes[frame->sendType], recv_type = datatypes[frame->recvType];
  const MPI_Op op = ops[frame->op];
  const auto [send_counts, send_starts, recv_counts, recv_starts] = Lists<int>();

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
      return ISSUE(Reduce_scatter, Ireduce_scatter, send, recv, recv_counts, send_type, op, comm);
    case kGather:
      return ISSUE(Gather, Igather, send, send_count, send_type, recv, recv_count, recv_type, root, comm);
    case kAllgather:
      return ISSUE(Allgather, Iallgather, send, send_count, send_type, recv, recv_count, recv_type, comm);
    case kScatter:
      return ISSUE(Scatter, Iscatter, send, send_count, send_type, recv, recv_count, recv_type, root, comm);
    case kAlltoall:
      return ISSUE(Alltoall, Ialltoall, send, send_count, send_type, recv, recv_count, recv_type, comm);
    case kGatherv:
      return ISSUE(Gatherv, Igatherv, send, send_count, send_type, recv, recv_counts, recv_starts, recv_type,
                   root, comm);
    case kAllgatherv:
      return ISSUE(Allgatherv, Iallgatherv, send, send_count, send_type, recv, recv_counts, recv_starts,
                   recv_type, comm);
    case kScatterv:
      return ISSUE(Scatterv, Iscatterv, send, send_counts, send_starts, send_type, recv, recv_count,
                   recv_type, root, comm);
    case kAlltoallv:
      return ISSUE(Alltoallv, Ialltoallv, send, send_counts, send_starts, send_type, recv, recv_counts,
                   recv_starts, recv_type, comm);
    case kNeighborAllgather:
      return ISSUE(Neighbor_allgather, Ineighbor_allgather, send, send_count, send_type, recv, recv_count,
                   recv_type, comm);
    case kNeighborAllgatherv:
      return ISSUE(Neighbor_allgatherv, Ineighbor_allgatherv, send, send_count, send_type, recv, recv_counts,
                   recv_starts, recv_type, comm);
    case kNeighborAlltoall:
      return ISSUE(Neighbor_alltoall, Ineighbor_alltoall, send, send_count, send_type, recv, recv_count,
                   recv_type, comm);
    case kNeighborAlltoallv:
      return ISSUE(Neighbor_alltoallv, Ineighbor_alltoallv, send, send_counts, send_starts, send_type, recv,
                   recv_counts, recv_starts, recv_type, comm);
    default:
      return MPI_ERR_INTERN;
  }
#undef ISSUE
}

Napi::Value HasPersistentCollectives(Args) { return Js(FindPersistent("Bcast") != nullptr); }

const Chapter chapter{{"collective", Hot<2, Collective>},
                      {"hasPersistentCollectives", Cold<HasPersistentCollectives>}};

}  // namespace
}  // namespace mpi4node
