// Making, describing and freeing communicators.
#include "communicators.h"

#include <memory>

#include "forms.h"
#include "fortran.h"

namespace mpi4node {
namespace {

// MPI_Comm_idup may write its result as late as the completion, so that needs an address that stays.
Table<MPI_Comm*> pending_duplicates;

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

Napi::Value CommCreate(Args args) {
  MPI_Comm comm;
  return Added(MPI_Comm_create(comms[Number(args, 0)], groups[Number(args, 1)], &comm), comm);
}

// The last argument says that every member makes the call through this function.
Napi::Value CommCreateGroup(Args args) {
  MPI_Comm comm;
#ifdef OPEN_MPI
  // Open MPI sends with the tag on the parent, where a pending receive can take the messages. None matches
  // a negative tag, which only the function behind MPI's accepts.
  constexpr int kHiddenTag = -2;
  static const auto create =
      reinterpret_cast<decltype(&MPI_Comm_create_group)>(Find("ompi_comm_create_group"));
  if (create && args[3].ToBoolean()) {
    const int failure = create(comms[Number(args, 0)], groups[Number(args, 1)], kHiddenTag, &comm);
    return Added(failure ? MPI_ERR_INTERN : MPI_SUCCESS, comm);
  }
#endif
  return Added(MPI_Comm_create_group(comms[Number(args, 0)], groups[Number(args, 1)], IntArg(args, 2), &comm),
               comm);
}

Napi::Value CommName(Args args) {
  char name[MPI_MAX_OBJECT_NAME + 1] = "";
  int length;
  return Ok(MPI_Comm_get_name(comms[Number(args, 0)], name, &length)) ? Js<const char*>(name) : Napi::Value();
}

Napi::Value CommSetName(Args args) {
  return Done(MPI_Comm_set_name(comms[Number(args, 0)], Text(args[1]).c_str()));
}

Napi::Value CommInfo(Args args) {
  MPI_Info info;
  return Ok(MPI_Comm_get_info(comms[Number(args, 0)], &info)) ? Js(infos.Add(info)) : Napi::Value();
}

Napi::Value CommSetInfo(Args args) {
  return Done(MPI_Comm_set_info(comms[Number(args, 0)], infos[Number(args, 1)]));
}

Napi::Value CommToFortran(Args args) { return Js(MPI4NODE_TO_FORTRAN(Comm, comms[Number(args, 0)])); }

// Adds a communicator that other code owns. Gives -1 if the handle is none, or is in the table already.
Napi::Value CommBorrow(Args args) {
  const MPI_Comm comm = MPI4NODE_FROM_FORTRAN(Comm, IntArg(args, 0));
  int size;
  if (!comm || comm == MPI_COMM_NULL || comms.Find(comm) >= 0 || MPI_Comm_size(comm, &size) != MPI_SUCCESS)
    return Js(-1);
  return Added(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN), comm);
}

Napi::Value CommForget(Args args) {
  comms.Take(Number(args, 0));
  return {};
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
                      {"commCreate", Cold<CommCreate>},
                      {"commCreateGroup", Cold<CommCreateGroup>},
                      {"commName", Cold<CommName>},
                      {"commSetName", Cold<CommSetName>},
                      {"commInfo", Cold<CommInfo>},
                      {"commSetInfo", Cold<CommSetInfo>},
                      {"commToFortran", Cold<CommToFortran>},
                      {"commBorrow", Cold<CommBorrow>},
                      {"commForget", Cold<CommForget>},
                      {"commFree", Cold<CommFree>}};

}  // namespace
}  // namespace mpi4node
