// One-sided access and its synchronization. The kind slot picks the call.
#include "call.h"

namespace mpi4node {
namespace {

// The orders are those of Access, Completion and Sync in lib/binding/one-sided.ts.
enum Access { kPut, kGet, kAccumulate, kGetAccumulate, kFetchAndOp, kCompareAndSwap };
enum Completion { kByEpoch, kByRequest, kOnReturn };
enum Sync {
  kFlush,
  kFlushLocal,
  kFlushAll,
  kFlushLocalAll,
  kSync,
  kFence,
  kLock,
  kLockShared,
  kUnlock,
  kLockAll,
  kUnlockAll,
  kPost,
  kStart,
  kComplete,
  kWait,
  kTest
};

// The arguments are the origin and the result buffer.
int Rma(const Buffers<2>& buffers) {
  const int kind = Int(frame->kind), rank = Int(frame->peer);
  const MPI_Win window = windows[frame->window];
  const MPI_Aint at = static_cast<MPI_Aint>(frame->targetOffset);
  const int count = Int(frame->sendCount), target_count = Int(frame->targetCount);
  const MPI_Datatype type = datatypes[frame->sendType], target_type = datatypes[frame->targetType];
  char* const origin = buffers.at(0, frame->sendAddress);
  const auto result = [&] { return buffers.at(1, frame->recvAddress); };
  const int completion = Int(frame->mode);
  MPI_Request* const request = completion == kByRequest ? NewRequest() : nullptr;
  const auto flushed = [&](int code) {
    return code == MPI_SUCCESS && completion == kOnReturn ? MPI_Win_flush(rank, window) : code;
  };
#define ISSUE(Plain, WithRequest, ...)                                        \
  (request ? Tested(MPI_##WithRequest(__VA_ARGS__, window, request), request) \
           : MPI_##Plain(__VA_ARGS__, window))
  switch (kind) {
    case kPut:
      return ISSUE(Put, Rput, origin, count, type, rank, at, target_count, target_type);
    case kGet:
      return ISSUE(Get, Rget, origin, count, type, rank, at, target_count, target_type);
    case kAccumulate:
      return ISSUE(Accumulate, Raccumulate, origin, count, type, rank, at, target_count, target_type,
                   ops[frame->op]);
    case kGetAccumulate:
      return ISSUE(Get_accumulate, Rget_accumulate, origin, count, type, result(), Int(frame->recvCount),
                   datatypes[frame->recvType], rank, at, target_count, target_type, ops[frame->op]);
    case kFetchAndOp:
      return flushed(MPI_Fetch_and_op(origin, result(), target_type, rank, at, ops[frame->op], window));
    case kCompareAndSwap:
      // The expected value lies 8 bytes after the new one.
      return flushed(MPI_Compare_and_swap(origin, origin + 8, result(), target_type, rank, at, window));
    default:
      return MPI_ERR_INTERN;
  }
#undef ISSUE
}

// The bits are those of ASSERTIONS in lib/binding/one-sided.ts.
int Assertions() {
  const int modes[] = {MPI_MODE_NOCHECK, MPI_MODE_NOSTORE, MPI_MODE_NOPUT, MPI_MODE_NOPRECEDE,
                       MPI_MODE_NOSUCCEED};
  int assertions = 0;
  for (int bit = 0; bit < 5; bit++) {
    if (Int(frame->tag) >> bit & 1) assertions |= modes[bit];
  }
  return assertions;
}

// The peer slot holds a rank or a group. The result of a test is 1 when the epoch has ended.
int Synchronize() {
  const MPI_Win window = windows[frame->window];
  const int peer = Int(frame->peer);
  const Interruptible scope(Int(frame->kind) == kFence);
  switch (Int(frame->kind)) {
    case kFlush:
      return MPI_Win_flush(peer, window);
    case kFlushLocal:
      return MPI_Win_flush_local(peer, window);
    case kFlushAll:
      return MPI_Win_flush_all(window);
    case kFlushLocalAll:
      return MPI_Win_flush_local_all(window);
    case kSync:
      return MPI_Win_sync(window);
    case kFence:
      return MPI_Win_fence(Assertions(), window);
    case kLock:
      return MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, Assertions(), window);
    case kLockShared:
      return MPI_Win_lock(MPI_LOCK_SHARED, peer, Assertions(), window);
    case kUnlock:
      return MPI_Win_unlock(peer, window);
    case kLockAll:
      return MPI_Win_lock_all(Assertions(), window);
    case kUnlockAll:
      return MPI_Win_unlock_all(window);
    case kPost:
      return MPI_Win_post(groups[peer], Assertions(), window);
    case kStart:
      return MPI_Win_start(groups[peer], Assertions(), window);
    case kComplete:
      return MPI_Win_complete(window);
    case kWait:
      return MPI_Win_wait(window);
    case kTest: {
      int ended = 0;
      const int code = MPI_Win_test(window, &ended);
      frame->result = ended;
      return code;
    }
    default:
      return MPI_ERR_INTERN;
  }
}

const Chapter chapter{{"rma", Hot<2, Rma>}, {"synchronize", Hot<Synchronize>}};

}  // namespace
}  // namespace mpi4node
