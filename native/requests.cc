// Starting, completing and cancelling requests. A failed request is a result here, not an exception.
#include "call.h"

namespace mpi4node {
namespace {

// What the last TestSome completed.
std::vector<int> completed_ids;
std::vector<MPI_Status> completed_statuses;

// Only a receive has a status worth the calls that read it; the kind slot says whether this is one.
void WriteOutcome(const MPI_Status& status, int code, bool is_receive) {
  frame->statusError = code;
  if (!is_receive || code != MPI_SUCCESS) return;
  WriteStatus(status);
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  if (cancelled) frame->statusBytes = -1;
}

int Wait() {
  const bool is_receive = frame->kind != 0;
  MPI_Status status{};
  const int code = MPI_Wait(&requests[Int(frame->request)], &status);
  WriteOutcome(status, code, is_receive);
  return MPI_SUCCESS;
}

// The result is 1 when the request has completed, else 0.
int Test() {
  const bool is_receive = frame->kind != 0;
  MPI_Status status{};
  int done = 0;
  const int code = MPI_Test(&requests[Int(frame->request)], &done, &status);
  frame->result = done || code != MPI_SUCCESS;
  if (frame->result != 0) WriteOutcome(status, code, is_receive);
  return MPI_SUCCESS;
}

// Tests the ids below the request slot. The result is how many completed.
int TestSome() {
  const int limit = Int(frame->request);
  if (completed_ids.size() < requests.size()) {
    completed_ids.resize(requests.size());
    completed_statuses.resize(requests.size());
  }
  int count = 0;
  const int code =
      MPI_Testsome(limit, requests.data(), &count, completed_ids.data(), completed_statuses.data());
  frame->result = count == MPI_UNDEFINED ? 0 : count;
  if (code == MPI_SUCCESS) {
    for (int i = 0; i < count; i++) completed_statuses[i].MPI_ERROR = MPI_SUCCESS;
    return code;
  }
  int error_class;
  MPI_Error_class(code, &error_class);
  return error_class == MPI_ERR_IN_STATUS ? MPI_SUCCESS : code;
}

// Reads the completion at the position in the request slot. The result is its request's id.
int ReadCompleted() {
  const int position = Int(frame->request);
  const MPI_Status& status = completed_statuses[position];
  frame->result = completed_ids[position];
  WriteOutcome(status, status.MPI_ERROR, true);
  return MPI_SUCCESS;
}

int Start() { return MPI_Start(&requests[Int(frame->request)]); }

int Cancel() { return MPI_Cancel(&requests[Int(frame->request)]); }

// Open MPI has already freed a request that failed.
int Free() {
  MPI_Request& request = requests[Int(frame->request)];
  return request == MPI_REQUEST_NULL ? MPI_SUCCESS : MPI_Request_free(&request);
}

// A probe that finds nothing is the one portable call that only makes progress.
int Progress() {
  static MPI_Comm silent = MPI_COMM_NULL;
  if (silent == MPI_COMM_NULL) MPI_Comm_dup(MPI_COMM_SELF, &silent);
  int found;
  return MPI_Iprobe(MPI_ANY_SOURCE, 0, silent, &found, MPI_STATUS_IGNORE);
}

const Chapter chapter{{"wait", Hot<Wait>},         {"test", Hot<Test>},
                      {"testSome", Hot<TestSome>}, {"readCompleted", Hot<ReadCompleted>},
                      {"start", Hot<Start>},       {"cancel", Hot<Cancel>},
                      {"requestFree", Hot<Free>},  {"progress", Hot<Progress>}};

}  // namespace
}  // namespace mpi4node
