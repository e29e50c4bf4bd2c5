// What the chapters that make communicators share.
#pragma once

#include <string>

#include "call.h"

namespace mpi4node {

// The id of a communicator that a call has made, or -1 for none.
inline Napi::Value Added(int code, const MPI_Comm& comm) {
  if (!Ok(code)) return {};
  return Js(comm == MPI_COMM_NULL ? -1 : comms.Add(comm));
}

inline std::string Text(Napi::Value string) { return string.As<Napi::String>(); }

}  // namespace mpi4node
