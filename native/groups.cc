// Groups. JavaScript keeps them as lists of process numbers, and has MPI's made for single calls.
#include <numeric>

#include "call.h"

namespace mpi4node {
namespace {

// Every process met so far, the world's first. A process's number is its rank here.
MPI_Group known = MPI_GROUP_NULL;

int Meet(MPI_Group group) {
  MPI_Group grown;
  const int code = MPI_Group_union(known, group, &grown);
  if (code != MPI_SUCCESS) return code;
  MPI_Group_free(&known);
  known = grown;
  return code;
}

// The process numbers of a communicator's local or remote group.
Napi::Value CommMembers(Args args) {
  if (known == MPI_GROUP_NULL && !Ok(MPI_Comm_group(MPI_COMM_WORLD, &known))) return {};
  const auto group_of = args[1].ToBoolean() ? MPI_Comm_remote_group : MPI_Comm_group;
  MPI_Group group;
  if (!Ok(group_of(comms[Number(args, 0)], &group))) return {};
  int size;
  MPI_Group_size(group, &size);
  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  auto members = Napi::Int32Array::New(args.Env(), size);
  int code = Meet(group);
  if (code == MPI_SUCCESS) code = MPI_Group_translate_ranks(group, size, ranks.data(), known, members.Data());
  MPI_Group_free(&group);
  return Ok(code) ? members : Napi::Value();
}

Napi::Value GroupOfRanks(Args args) {
  const auto ranks = args[1].As<Napi::Int32Array>();
  if (ranks.ElementLength() == 0) return Js(groups.Add(MPI_GROUP_EMPTY));
  MPI_Group whole, part;
  if (!Ok(MPI_Comm_group(comms[Number(args, 0)], &whole))) return {};
  const int code = MPI_Group_incl(whole, static_cast<int>(ranks.ElementLength()), ranks.Data(), &part);
  MPI_Group_free(&whole);
  return Ok(code) ? Js(groups.Add(part)) : Napi::Value();
}

Napi::Value GroupFree(Args args) {
  MPI_Group group = groups.Take(Number(args, 0));
  return Done(group == MPI_GROUP_EMPTY ? MPI_SUCCESS : MPI_Group_free(&group));
}

const Chapter chapter{
    {"commMembers", Cold<CommMembers>}, {"groupOfRanks", Cold<GroupOfRanks>}, {"groupFree", Cold<GroupFree>}};

}  // namespace
}  // namespace mpi4node
