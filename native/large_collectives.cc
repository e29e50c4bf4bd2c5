// The v-collectives of MPI 4 whose counts have 64 bits.
#include "collectives.h"
#include "forms.h"

namespace mpi4node {
namespace {

Napi::Value HasLargeCollectives(Args) { return Js(LargeForms("Scatterv").exist()); }

const Chapter chapter{{"hasLargeCollectives", Cold<HasLargeCollectives>}};

}  // namespace

int LargeCollective(const Buffers<2>& buffers) {
  static_assert(sizeof(MPI_Count) == 8 && sizeof(MPI_Aint) == 8);
  const auto [send, recv] = DataOf(buffers);
  const MPI_Count send_count = frame->sendCount, recv_count = frame->recvCount;
  const MPI_Datatype send_type = datatypes[frame->sendType], recv_type = datatypes[frame->recvType];
  const MPI_Comm comm = comms[frame->comm];
  const int root = Root(frame->peer);
  const auto [send_counts, send_starts, recv_counts, recv_starts] = Lists<MPI_Count>();

  switch (Int(frame->kind)) {
    case kGatherv:
      return LargeForms("Gatherv").Issue(send, send_count, send_type, recv, recv_counts, recv_starts,
                                         recv_type, root, comm);
    case kAllgatherv:
      return LargeForms("Allgatherv")
          .Issue(send, send_count, send_type, recv, recv_counts, recv_starts, recv_type, comm);
    case kScatterv:
      return LargeForms("Scatterv")
          .Issue(send, send_counts, send_starts, send_type, recv, recv_count, recv_type, root, comm);
    case kAlltoallv:
      return LargeForms("Alltoallv")
          .Issue(send, send_counts, send_starts, send_type, recv, recv_counts, recv_starts, recv_type, comm);
    case kNeighborAllgatherv:
      return LargeForms("Neighbor_allgatherv")
          .Issue(send, send_count, send_type, recv, recv_counts, recv_starts, recv_type, comm);
    case kNeighborAlltoallv:
      return LargeForms("Neighbor_alltoallv")
          .Issue(send, send_counts, send_starts, send_type, recv, recv_counts, recv_starts, recv_type, comm);
    default:
      return MPI_ERR_INTERN;
  }
}

}  // namespace mpi4node
