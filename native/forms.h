// Issues a collective in its blocking, nonblocking or persistent form.
#pragma once

#include <dlfcn.h>

#include <cctype>
#include <string>

#include "call.h"

namespace mpi4node {

// A function that only some libraries have, or null. One addon serves old and new ones, so it cannot link to
// it.
inline void* Find(const std::string& name) { return dlsym(RTLD_DEFAULT, name.c_str()); }

// Persistent collectives came with MPI 4, and Open MPI 4 has them as an extension.
inline void* FindPersistent(const std::string& name) {
  void* const standard = Find("MPI_" + name + "_init");
  return standard ? standard : Find("MPIX_" + name + "_init");
}

// The parameters are those of the blocking function, then an info and a request.
template <typename... Parameters, typename... Arguments>
int Persist(int (*)(Parameters...), void* function, Arguments... arguments) {
  if (function == nullptr) return MPI_ERR_UNSUPPORTED_OPERATION;
  const auto init = reinterpret_cast<int (*)(Parameters..., MPI_Info, MPI_Request*)>(function);
  return init(arguments..., MPI_INFO_NULL, NewRequest());
}

// The three forms of a collective with MPI 4's 64-bit counts.
class LargeForms {
 public:
  explicit LargeForms(const std::string& name)
      : blocking_(Find("MPI_" + name + "_c")),
        nonblocking_(Find("MPI_I" + (static_cast<char>(std::tolower(name[0])) + name.substr(1)) + "_c")),
        persistent_(Find("MPI_" + name + "_init_c")) {}

  bool exist() const { return blocking_ && nonblocking_ && persistent_; }

  template <typename... Arguments>
  int Issue(Arguments... arguments) const {
    if (!exist()) return MPI_ERR_UNSUPPORTED_OPERATION;
    const int mode = Int(frame->mode);
    if (mode == kBlocking) return (Interruptible(), Call(blocking_, arguments...));
    if (mode == kNonblocking) return Call(nonblocking_, arguments..., NewRequest());
    return Call(persistent_, arguments..., MPI_INFO_NULL, NewRequest());
  }

 private:
  template <typename... Arguments>
  static int Call(void* function, Arguments... arguments) {
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  void *const blocking_, *const nonblocking_, *const persistent_;
};

#define MPI4NODE_ISSUE(Blocking, Nonblocking, ...)                                     \
  (Int(frame->mode) == kBlocking      ? (Interruptible(), MPI_##Blocking(__VA_ARGS__)) \
   : Int(frame->mode) == kNonblocking ? MPI_##Nonblocking(__VA_ARGS__, NewRequest())   \
                                      : Persist(MPI_##Blocking, FindPersistent(#Blocking), __VA_ARGS__))

}  // namespace mpi4node
