// The v-collectives of MPI 4 whose counts have 64 bits. One addon serves old and new libraries, so it cannot
// link to them.
#include <dlfcn.h>

#include <string>

#include "collectives.h"

namespace mpi4node {
namespace {

void* FindLarge(const std::string& name) { return dlsym(RTLD_DEFAULT, ("MPI_" + name + "_c").c_str()); }

template <typename... Arguments>
int Issue(const char* blocking, const char* nonblocking, Arguments... arguments) {
  const bool blocks = Int(frame->mode) == kBlocking;
  void* const function = FindLarge(blocks ? blocking : nonblocking);
  if (function == nullptr) return MPI_ERR_UNSUPPORTED_OPERATION;
  const Interruptible scope(blocks);
  if (blocks) return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  return reinterpret_cast<int (*)(Arguments..., MPI_Request*)>(function)(arguments..., NewRequest());
}

Napi::Value HasLargeCollectives(Args) { return Js(FindLarge("Scatterv") != nullptr); }

const Chapter chapter{{"hasLargeCollectives", Cold<HasLargeCollectives>}};

}  // namespace

int LargeCollective(const Buffers<6>& buffers) {
  static_assert(sizeof(MPI_Count) == 8 && sizeof(MPI_Aint) == 8);
  const auto [send, recv] = DataOf(buffers);
  const MPI_Count send_count = frame->sendCount, recv_count = frame->recvCount;
  const MPI_Datatype send_type = datatypes[frame->sendType], recv_type = datatypes[frame->recvType];
  const MPI_Comm comm = comms[frame->comm];
  const int root = Root(frame->peer);
  const auto list = [&](size_t index) { return ListOf<MPI_Count>(buffers, index); };

  switch (Int(frame->kind)) {
    case kGatherv:
      return Issue("Gatherv", "Igatherv", send, send_count, send_type, recv, list(4), list(5), recv_type,
                   root, comm);
    case kAllgatherv:
      return Issue("Allgatherv", "Iallgatherv", send, send_count, send_type, recv, list(4), list(5),
                   recv_type, comm);
    case kScatterv:
      return Issue("Scatterv", "Iscatterv", send, list(2), list(3), send_type, recv, recv_count, recv_type,
                   root, comm);
    case kAlltoallv:
      return Issue("Alltoallv", "Ialltoallv", send, list(2), list(3), send_type, recv, list(4), list(5),
                   recv_type, comm);
    case kNeighborAllgatherv:
      return Issue("Neighbor_allgatherv", "Ineighbor_allgatherv", send, send_count, send_type, recv, list(4),
                   list(5), recv_type, comm);
    case kNeighborAlltoallv:
      return Issue("Neighbor_alltoallv", "Ineighbor_alltoallv", send, list(2), list(3), send_type, recv,
                   list(4), list(5), recv_type, comm);
    default:
      return MPI_ERR_INTERN;
  }
}

}  // namespace mpi4node
