// Intercommunicators, and starting processes.
#include "communicators.h"

namespace mpi4node {
namespace {

// Zero for a communicator with one group.
Napi::Value RemoteSize(Args args) {
  const MPI_Comm comm = comms[Number(args, 0)];
  int is_inter, size = 0;
  if (!Ok(MPI_Comm_test_inter(comm, &is_inter))) return {};
  return !is_inter || Ok(MPI_Comm_remote_size(comm, &size)) ? Js(size) : Napi::Value();
}

Napi::Value IntercommCreate(Args args) {
  MPI_Comm comm;
  return Added(MPI_Intercomm_create(comms[Number(args, 0)], IntArg(args, 1), comms[Number(args, 2)],
                                    IntArg(args, 3), IntArg(args, 4), &comm),
               comm);
}

Napi::Value IntercommMerge(Args args) {
  MPI_Comm comm;
  return Added(MPI_Intercomm_merge(comms[Number(args, 0)], IntArg(args, 1), &comm), comm);
}

// These two do not inherit an error handler on every MPI.
Napi::Value AddedReturningErrors(int code, const MPI_Comm& comm) {
  if (code == MPI_SUCCESS && comm != MPI_COMM_NULL) code = MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  return Added(code, comm);
}

Napi::Value Spawn(Args args) {
  const auto given = args[2].As<Napi::Array>();
  std::vector<std::string> words;
  for (uint32_t i = 0; i < given.Length(); i++) words.push_back(Text(given.Get(i)));
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  MPI_Comm comm;
  return AddedReturningErrors(
      MPI_Comm_spawn(Text(args[1]).c_str(), argv.data(), IntArg(args, 3), infos[Number(args, 4)],
                     IntArg(args, 5), comms[Number(args, 0)], &comm, MPI_ERRCODES_IGNORE),
      comm);
}

Napi::Value CommParent(Args) {
  MPI_Comm comm;
  return AddedReturningErrors(MPI_Comm_get_parent(&comm), comm);
}

Napi::Value CommDisconnect(Args args) {
  MPI_Comm comm = comms.Take(Number(args, 0));
  return Done(MPI_Comm_disconnect(&comm));
}

const Chapter chapter{{"remoteSize", Cold<RemoteSize>},         {"intercommCreate", Cold<IntercommCreate>},
                      {"intercommMerge", Cold<IntercommMerge>}, {"spawn", Cold<Spawn>},
                      {"commParent", Cold<CommParent>},         {"commDisconnect", Cold<CommDisconnect>}};

}  // namespace
}  // namespace mpi4node
