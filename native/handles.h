// Tables that turn JavaScript's small integers into MPI handles.
#pragma once

#include <mpi.h>

#include <vector>

#include "frame.h"

namespace mpi4node {

template <typename Handle>
class Table {
 public:
  int Add(Handle handle) {
    if (vacant_.empty()) {
      handles_.push_back(handle);
      return static_cast<int>(handles_.size()) - 1;
    }
    const int id = vacant_.back();
    vacant_.pop_back();
    handles_[id] = handle;
    return id;
  }

  Handle Take(double id) {
    vacant_.push_back(Int(id));
    return handles_[Int(id)];
  }

  Handle& operator[](double id) { return handles_[Int(id)]; }

  // The id of a handle that is in the table, or -1.
  int Find(Handle handle) const {
    for (int id = static_cast<int>(handles_.size()) - 1; id >= 0; id--) {
      if (handles_[id] == handle && !IsVacant(id)) return id;
    }
    return -1;
  }

 private:
  bool IsVacant(int id) const {
    for (const int vacant : vacant_) {
      if (vacant == id) return true;
    }
    return false;
  }

  std::vector<Handle> handles_;
  std::vector<int> vacant_;
};

inline Table<MPI_Comm> comms;
inline Table<MPI_Datatype> datatypes;
inline Table<MPI_Op> ops;
inline Table<MPI_Win> windows;
inline Table<MPI_Message> messages;
inline Table<MPI_Group> groups;
inline Table<MPI_Info> infos;

// JavaScript chooses request ids and keeps them low, so that one MPI call polls the whole array.
inline std::vector<MPI_Request> requests;

// Where the request of the call in the frame goes.
inline MPI_Request* NewRequest() {
  const size_t id = Int(frame->request);
  if (id >= requests.size()) requests.resize(2 * id + 64, MPI_REQUEST_NULL);
  return &requests[id];
}

// The values of MPI's wildcards differ by ABI; these are the ones of lib/binding/constants.ts.
constexpr int kAnySource = -1000001;
constexpr int kAnyTag = -1000002;
constexpr int kProcNull = -1000003;

inline int Rank(double slot) {
  const int rank = Int(slot);
  return rank >= 0 ? rank : rank == kAnySource ? MPI_ANY_SOURCE : MPI_PROC_NULL;
}

inline int Tag(double slot) { return slot >= 0 ? Int(slot) : MPI_ANY_TAG; }

// Copies a status to the frame.
void WriteStatus(const MPI_Status& status);

}  // namespace mpi4node
