// The collectives in which each block has its own memory and datatype.
#include <algorithm>
#include <climits>
#include <memory>

#include "forms.h"

namespace mpi4node {
namespace {

// One side of a call. MPI may read these lists until the call has completed.
struct BlockList {
  void Reset(size_t room) {
    base = this;
    counts.assign(room, 0);
    wide_counts.assign(room, 0);
    near.assign(room, 0);
    far.assign(room, 0);
    types.assign(room, MPI_BYTE);
  }

  void FreeTypes() {
    for (MPI_Datatype& type : made) MPI_Type_free(&type);
    made.clear();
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
// Allocating a list takes longer than a short call does.
std::vector<std::unique_ptr<BlockList>> spares;
constexpr size_t kMostSpares = 8;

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

void Retire(BlockList* list) {
  std::unique_ptr<BlockList> owned(list);
  owned->FreeTypes();
  if (spares.size() < kMostSpares) spares.push_back(std::move(owned));
}

BlockList* NewList(size_t room) {
  if (spares.empty()) spares.push_back(std::make_unique<BlockList>());
  BlockList* const list = spares.back().release();
  spares.pop_back();
  list->Reset(room);
  return list;
}

// One block, as lib/binding/alltoallw.ts writes it.
struct Block {
  double count, type, address;
};

// The send slots describe the blocks. recvCount is the length of MPI's lists, and kind is as for Alltoallw.
int BlockListCreate(const Buffers<1>& buffers) {
  const auto* const blocks = reinterpret_cast<Block*>(buffers.at(0, frame->sendAddress));
  const int length = Int(frame->sendCount);
  const bool needs_near = frame->kind == 0;
  BlockList* const list = NewList(Int(frame->recvCount));
  intptr_t lowest = INTPTR_MAX;
  for (int i = 0; i < length; i++) {
    if (blocks[i].count > 0) lowest = std::min(lowest, static_cast<intptr_t>(blocks[i].address));
  }
  if (lowest != INTPTR_MAX) list->base = reinterpret_cast<void*>(lowest);
  for (int i = 0; i < length; i++) {
    if (blocks[i].count == 0) continue;
    list->wide_counts[i] = list->counts[i] = Int(blocks[i].count);
    list->types[i] = datatypes[blocks[i].type];
    list->far[i] = static_cast<intptr_t>(blocks[i].address) - lowest;
    if (list->far[i] <= INT_MAX) {
      list->near[i] = static_cast<int>(list->far[i]);
    } else if (const int code = needs_near ? FoldDisplacement(*list, i) : MPI_SUCCESS; code != MPI_SUCCESS) {
      Retire(list);
      return code;
    }
  }
  frame->result = lists.Add(list);
  return MPI_SUCCESS;
}

int BlockListFree() {
  Retire(lists.Take(frame->sendType));
  return MPI_SUCCESS;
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

const Chapter chapter{{"blockListCreate", Hot<1, BlockListCreate>},
                      {"blockListFree", Hot<BlockListFree>},
                      {"alltoallw", Hot<Alltoallw>}};

}  // namespace
}  // namespace mpi4node
