// What diagnostics say to each other. Nothing here touches the frame or the table of requests, so it can be
// called in the middle of any other call.
#include <list>
#include <string>

#include "call.h"

namespace mpi4node {
namespace {

struct Letter {
  std::string text;
  MPI_Request request;
};

MPI_Comm side = MPI_COMM_NULL;
MPI_Win board = MPI_WIN_NULL;
std::list<Letter> undelivered;
std::vector<double> sent_to;

// Collective over the world. The argument is how many zeroed integers each rank's board has, if any.
Napi::Value SideOpen(Args args) {
  int size;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  sent_to.assign(size, 0);
  if (!Ok(MPI_Comm_dup(MPI_COMM_WORLD, &side))) return {};
  const int words = IntArg(args, 0);
  if (words == 0) return {};
  int* base;
  if (!Ok(MPI_Win_allocate(words * sizeof(int), sizeof(int), MPI_INFO_NULL, side, &base, &board))) return {};
  MPI_Win_lock_all(MPI_MODE_NOCHECK, board);
  std::fill_n(base, words, 0);
  MPI_Win_sync(board);
  return Done(MPI_Barrier(side));
}

void ForgetDelivered() {
  for (int done = 1; done && !undelivered.empty();) {
    MPI_Test(&undelivered.front().request, &done, MPI_STATUS_IGNORE);
    if (done) undelivered.pop_front();
  }
}

Napi::Value SideSend(Args args) {
  const int dest = IntArg(args, 0);
  Letter& letter = undelivered.emplace_back(Letter{args[1].As<Napi::String>(), MPI_REQUEST_NULL});
  sent_to[dest]++;
  const int length = static_cast<int>(letter.text.size());
  if (Ok(MPI_Isend(letter.text.data(), length, MPI_BYTE, dest, 0, side, &letter.request))) ForgetDelivered();
  return {};
}

// The next text from any rank, or undefined.
Napi::Value SideReceive(Args) {
  ForgetDelivered();
  int found, length;
  MPI_Message message;
  MPI_Status status;
  if (!Ok(MPI_Improbe(MPI_ANY_SOURCE, 0, side, &found, &message, &status)) || !found) return {};
  MPI_Get_count(&status, MPI_BYTE, &length);
  std::string text(length, 0);
  return Ok(MPI_Mrecv(text.data(), length, MPI_BYTE, &message, MPI_STATUS_IGNORE)) ? Js(text) : Napi::Value();
}

// Makes progress as a blocking collective does: where the library allows it, JavaScript is called from
// inside.
Napi::Value SideStall(Args) {
  int found;
  return Done(MPI_Iprobe(MPI_ANY_SOURCE, 1, side, &found, MPI_STATUS_IGNORE));
}

// Collective. How many texts have been sent to this rank.
Napi::Value SideTotal(Args) {
  double total;
  const int code = MPI_Reduce_scatter_block(sent_to.data(), &total, 1, MPI_DOUBLE, MPI_SUM, side);
  return Ok(code) ? Js(total) : Napi::Value();
}

// The arguments are a rank, a word of its board, the expected value and the new one. Returns the old one.
Napi::Value SideSwap(Args args) {
  const int rank = IntArg(args, 0), expected = IntArg(args, 2), value = IntArg(args, 3);
  int old;
  MPI_Compare_and_swap(&value, &expected, &old, MPI_INT, rank, IntArg(args, 1), board);
  MPI_Win_flush(rank, board);
  return Js(old);
}

// Collective.
Napi::Value SideClose(Args) {
  while (!undelivered.empty()) ForgetDelivered();
  if (board != MPI_WIN_NULL) {
    MPI_Win_unlock_all(board);
    MPI_Win_free(&board);
  }
  return Done(MPI_Comm_free(&side));
}

template <Napi::Value (*Call)(Args)>
Napi::Value Uninterrupted(Args args) {
  const Interruptible scope(false);
  return Call(args);
}

const Chapter chapter{{"sideOpen", Cold<Uninterrupted<SideOpen>>},
                      {"sideSend", Cold<Uninterrupted<SideSend>>},
                      {"sideReceive", Cold<Uninterrupted<SideReceive>>},
                      {"sideTotal", Cold<Uninterrupted<SideTotal>>},
                      {"sideStall", Cold<SideStall>},
                      {"sideSwap", Cold<Uninterrupted<SideSwap>>},
                      {"sideClose", Cold<Uninterrupted<SideClose>>}};

}  // namespace
}  // namespace mpi4node
