// The collectives in which each block has its own memory and datatype.
#include <algorithm>
#include <climits>
#include <memory>

#include "forms.h"

namespace mpi4node {
namespace {

// One side of a call. MPI may read these lists until the call has completed.
struct BlockList {
  BlockList(size_t room) : counts(room), wide_counts(room), near(room), far(room), types(room, MPI_BYTE) {}
  ~BlockList() {
    for (MPI_Datatype& type : made) MPI_Type_free(&type);
  }

  // An empty list still needs an address of its own.
  void* base = this;
  std::vector<int> counts;
  std::vector<MPI_Count> wide_counts;
  // Bytes from the base, as MPI_Alltoallw and as MPI_Neighbor_alltoallw take them.
  std::vector<int> near;
  std::vector<MPI_Aint> far;
  std::vector<MPI_Datatype> types;
  std::vector<MPI_Datatype> made;
};

Table<BlockList*> lists;

// Moves a displacement that an int cannot hold into the block's datatype.
int FoldDisplacement(BlockList& list, size_t i) {
  MPI_Datatype type;
  int code = MPI_Type_create_hindexed(1, &list.counts[i], &list.far[i], list.types[i], &type);
  if (code != MPI_SUCCESS) return code;
  code = MPI_Type_commit(&type);
  list.made.push_back(type);
  list.types[i] = type;
  list.counts[i] = 1;
  return code;
}

Napi::Value BlockListCreate(Args args) {
  const auto views = args[0].As<Napi::Array>();
  const double* const numbers = static_cast<double*>(Address(args.Env(), args[1]));
  const bool needs_near = args[3].ToBoolean();
  auto list = std::make_unique<BlockList>(IntArg(args, 2));
  std::vector<intptr_t> addresses(views.Length());
  intptr_t lowest = INTPTR_MAX;
  for (size_t i = 0; i < addresses.size(); i++) {
    list->wide_counts[i] = list->counts[i] = Int(numbers[2 * i]);
    if (list->counts[i] == 0) continue;
    list->types[i] = datatypes[numbers[2 * i + 1]];
    addresses[i] = reinterpret_cast<intptr_t>(Address(args.Env(), views.Get(i)));
    lowest = std::min(lowest, addresses[i]);
  }
  if (lowest != INTPTR_MAX) list->base = reinterpret_cast<void*>(lowest);
  for (size_t i = 0; i < addresses.size(); i++) {
    if (list->counts[i] == 0) continue;
    list->far[i] = addresses[i] - lowest;
    if (list->far[i] <= INT_MAX) {
      list->near[i] = static_cast<int>(list->far[i]);
    } else if (needs_near && !Ok(FoldDisplacement(*list, i))) {
      return {};
    }
  }
  return Js(lists.Add(list.release()));
}

Napi::Value BlockListFree(Args args) {
  delete lists.Take(Number(args, 0));
  return {};
}

// The type slots hold the ids of the lists. The kind slot is 1 for the neighbour form.
int Alltoallw() {
  const BlockList &send = *lists[frame->sendType], &recv = *lists[frame->recvType];
  const MPI_Comm comm = comms[frame->comm];
  // MPICH 4.0 mixes up the two degrees when it widens int counts. Its large-count forms have nothing to
  // widen.
  static const LargeForms large("Neighbor_alltoallw");
  if (frame->kind != 0 && large.exist()) {
    return large.Issue(send.base, send.wide_counts.data(), send.far.data(), send.types.data(), recv.base,
                       recv.wide_counts.data(), recv.far.data(), recv.types.data(), comm);
  }
  if (frame->kind != 0) {
    return MPI4NODE_ISSUE(Neighbor_alltoallw, Ineighbor_alltoallw, send.base, send.counts.data(),
                          send.far.data(), send.types.data(), recv.base, recv.counts.data(), recv.far.data(),
                          recv.types.data(), comm);
  }
  return MPI4NODE_ISSUE(Alltoallw, Ialltoallw, send.base, send.counts.data(), send.near.data(),
                        send.types.data(), recv.base, recv.counts.data(), recv.near.data(), recv.types.data(),
                        comm);
}

const Chapter chapter{{"blockListCreate", Cold<BlockListCreate>},
                      {"blockListFree", Cold<BlockListFree>},
                      {"alltoallw", Hot<Alltoallw>}};

}  // namespace
}  // namespace mpi4node
