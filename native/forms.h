// Issues a collective in its blocking, nonblocking or persistent form.
#pragma once

#include <dlfcn.h>

#include <string>

#include "call.h"

namespace mpi4node {

// Persistent collectives came with MPI 4, and Open MPI 4 has them as an extension. One addon serves old
// and new libraries, so it cannot link to them.
inline void* FindPersistent(const std::string& name) {
  void* const standard = dlsym(RTLD_DEFAULT, ("MPI_" + name + "_init").c_str());
  return standard ? standard : dlsym(RTLD_DEFAULT, ("MPIX_" + name + "_init").c_str());
}

// The parameters are those of the blocking function, then an info and a request.
template <typename... Parameters, typename... Arguments>
int Persist(int (*)(Parameters...), void* function, Arguments... arguments) {
  if (function == nullptr) return MPI_ERR_UNSUPPORTED_OPERATION;
  const auto init = reinterpret_cast<int (*)(Parameters..., MPI_Info, MPI_Request*)>(function);
  return init(arguments..., MPI_INFO_NULL, NewRequest());
}

#define MPI4NODE_ISSUE(Blocking, Nonblocking, ...)                                     \
  (Int(frame->mode) == kBlocking      ? (Interruptible(), MPI_##Blocking(__VA_ARGS__)) \
   : Int(frame->mode) == kNonblocking ? MPI_##Nonblocking(__VA_ARGS__, NewRequest())   \
                                      : Persist(MPI_##Blocking, FindPersistent(#Blocking), __VA_ARGS__))

}  // namespace mpi4node
