// Starting, completing and cancelling requests. A failed request is a result here, not an exception.
#include "call.h"

namespace mpi4node {
namespace {

// What the last TestSome completed.
struct Outcome {
  double id, source, tag, bytes, error;
};
Outcome* outcomes = nullptr;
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

// A Test that leaves the request as it is.
int Peek() {
  MPI_Status status{};
  int done = 0;
  const int code = MPI_Request_get_status(requests[Int(frame->request)], &done, &status);
  frame->result = done || code != MPI_SUCCESS;
  if (frame->result != 0) WriteOutcome(status, code, frame->kind != 0);
  return MPI_SUCCESS;
}

// Tests the ids below the request slot. The result is how many completed; each gets a row in `outcomes`.
int TestSome() {
  // An id is given out just before its request is made.
  const int limit = std::min(Int(frame->request), static_cast<int>(requests.size()));
  int count = 0;
  const int code =
      MPI_Testsome(limit, requests.data(), &count, completed_ids.data(), completed_statuses.data());
  if (code != MPI_SUCCESS) {
    int error_class;
    MPI_Error_class(code, &error_class);
    if (error_class != MPI_ERR_IN_STATUS) return code;
  }
  if (count == MPI_UNDEFINED) count = 0;
  for (int i = 0; i < count; i++) {
    const MPI_Status& status = completed_statuses[i];
    WriteOutcome(status, code == MPI_SUCCESS ? code : status.MPI_ERROR, true);
    outcomes[i] = {static_cast<double>(completed_ids[i]), frame->statusSource, frame->statusTag,
                   frame->statusBytes, frame->statusError};
  }
  frame->result = count;
  return MPI_SUCCESS;
}

Napi::Value UseOutcomes(Args args) {
  outcomes = static_cast<Outcome*>(Address(args.Env(), args[0]));
  completed_ids.resize(IntArg(args, 1));
  completed_statuses.resize(IntArg(args, 1));
  return {};
}

int Start() { return MPI_Start(&requests[Int(frame->request)]); }

int Cancel() { return MPI_Cancel(&requests[Int(frame->request)]); }

// Open MPI has already freed a request that failed.
int Free() {
  MPI_Request& request = requests[Int(frame->request)];
  return request == MPI_REQUEST_NULL ? MPI_SUCCESS : MPI_Request_free(&request);
}

// A probe that finds nothing is the one portable call that only makes progress.
// MPICH makes none for MPI_COMM_SELF, so this asks the world for a message that a rank is unlikely to send
// itself.
int Progress() {
  constexpr int kUnlikelyTag = 32749;
  int rank, found;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return MPI_Iprobe(rank, kUnlikelyTag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

const Chapter chapter{{"wait", Hot<Wait>},         {"test", Hot<Test>},
                      {"testSome", Hot<TestSome>}, {"useOutcomes", Cold<UseOutcomes>},
                      {"peek", Hot<Peek>},         {"start", Hot<Start>},
                      {"cancel", Hot<Cancel>},     {"requestFree", Hot<Free>},
                      {"progress", Hot<Progress>}};

}  // namespace
}  // namespace mpi4node
