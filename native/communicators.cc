// Making and freeing communicators.
#include <memory>

#include "call.h"

namespace mpi4node {
namespace {

// MPI_Comm_idup may write its result as late as the completion, so that needs an address that stays.
Table<MPI_Comm*> pending_duplicates;

Napi::Value Added(int code, const MPI_Comm& comm) {
  if (!Ok(code)) return {};
  return Js(comm == MPI_COMM_NULL ? -1 : comms.Add(comm));
}

Napi::Value CommRank(Args args) {
  int rank;
  return Ok(MPI_Comm_rank(comms[Number(args, 0)], &rank)) ? Js(rank) : Napi::Value();
}

Napi::Value CommSize(Args args) {
  int size;
  return Ok(MPI_Comm_size(comms[Number(args, 0)], &size)) ? Js(size) : Napi::Value();
}

Napi::Value CommDup(Args args) {
  MPI_Comm comm;
  return Added(MPI_Comm_dup(comms[Number(args, 0)], &comm), comm);
}

Napi::Value CommIdup(Args args) {
  auto comm = std::make_unique<MPI_Comm>(MPI_COMM_NULL);
  if (!Ok(MPI_Comm_idup(comms[Number(args, 0)], comm.get(), NewRequest()))) return {};
  return Js(pending_duplicates.Add(comm.release()));
}

Napi::Value CommIdupResult(Args args) {
  const std::unique_ptr<MPI_Comm> comm(pending_duplicates.Take(Number(args, 0)));
  return Added(MPI_SUCCESS, *comm);
}

Napi::Value CommSplit(Args args) {
  const int color = IntArg(args, 1);
  MPI_Comm comm;
  return Added(
      MPI_Comm_split(comms[Number(args, 0)], color < 0 ? MPI_UNDEFINED : color, IntArg(args, 2), &comm),
      comm);
}

Napi::Value CommSplitShared(Args args) {
  MPI_Comm comm;
  return Added(MPI_Comm_split_type(comms[Number(args, 0)], MPI_COMM_TYPE_SHARED, IntArg(args, 1),
                                   MPI_INFO_NULL, &comm),
               comm);
}

Napi::Value CommFree(Args args) {
  MPI_Comm comm = comms.Take(Number(args, 0));
  return Done(MPI_Comm_free(&comm));
}

const Chapter chapter{{"commRank", Cold<CommRank>},
                      {"commSize", Cold<CommSize>},
                      {"commDup", Cold<CommDup>},
                      {"commIdup", Cold<CommIdup>},
                      {"commIdupResult", Cold<CommIdupResult>},
                      {"commSplit", Cold<CommSplit>},
                      {"commSplitShared", Cold<CommSplitShared>},
                      {"commFree", Cold<CommFree>}};

}  // namespace
}  // namespace mpi4node
