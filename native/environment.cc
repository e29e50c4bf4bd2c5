// Starting and ending MPI, and facts about the library.
#include "call.h"

namespace mpi4node {
namespace {

Napi::Value UseFrame(Args args) {
  frame = static_cast<Frame*>(Address(args.Env(), args[0]));
  return {};
}

// 0 for an address that a JavaScript number cannot hold.
Napi::Value AddressOf(Args args) {
  const uint64_t address = reinterpret_cast<uintptr_t>(Address(args.Env(), args[0]));
  return Js(address >> 53 == 0 ? static_cast<double>(address) : 0);
}

Napi::Value Init(Args) {
  int initialized, provided;
  MPI_Initialized(&initialized);
  if (!initialized && !Ok(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided))) return {};
  // The order is that of WORLD and SELF in lib/binding/constants.ts.
  for (const MPI_Comm comm : {MPI_COMM_WORLD, MPI_COMM_SELF}) {
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    comms.Add(comm);
  }
  infos.Add(MPI_INFO_NULL);
  return {};
}

Napi::Value Finalize(Args) { return Done(MPI_Finalize()); }

Napi::Value Abort(Args args) { return Done(MPI_Abort(MPI_COMM_WORLD, IntArg(args, 0))); }

Napi::Value Wtime(Args) { return Js(MPI_Wtime()); }

Napi::Value ProcessorName(Args) {
  char name[MPI_MAX_PROCESSOR_NAME + 1] = "";
  int length;
  return Ok(MPI_Get_processor_name(name, &length)) ? Js<const char*>(name) : Napi::Value();
}

Napi::Value LibraryVersion(Args) {
  char text[MPI_MAX_LIBRARY_VERSION_STRING + 1] = "";
  int length;
  return Ok(MPI_Get_library_version(text, &length)) ? Js<const char*>(text) : Napi::Value();
}

Napi::Value StandardVersion(Args) {
  int major, minor;
  if (!Ok(MPI_Get_version(&major, &minor))) return {};
  return Js(std::to_string(major) + "." + std::to_string(minor));
}

Napi::Value MaxTag(Args) {
  int* value;
  int found;
  return Ok(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &value, &found)) ? Js(*value) : Napi::Value();
}

// A name service is optional, so these two report failure as false.
Napi::Value PublishName(Args args) {
  const std::string name = args[0].As<Napi::String>();
  return Js(MPI_Publish_name(name.c_str(), MPI_INFO_NULL, "yes") == MPI_SUCCESS);
}

Napi::Value LookupName(Args args) {
  const std::string name = args[0].As<Napi::String>();
  char value[MPI_MAX_PORT_NAME + 1];
  return Js(MPI_Lookup_name(name.c_str(), MPI_INFO_NULL, value) == MPI_SUCCESS);
}

const Chapter chapter{{"publishName", Cold<PublishName>},
                      {"lookupName", Cold<LookupName>},
                      {"useFrame", Cold<UseFrame>},
                      {"addressOf", Cold<AddressOf>},
                      {"init", Cold<Init>},
                      {"finalize", Cold<Finalize>},
                      {"abort", Cold<Abort>},
                      {"wtime", Cold<Wtime>},
                      {"processorName", Cold<ProcessorName>},
                      {"libraryVersion", Cold<LibraryVersion>},
                      {"standardVersion", Cold<StandardVersion>},
                      {"maxTag", Cold<MaxTag>}};

}  // namespace
}  // namespace mpi4node
