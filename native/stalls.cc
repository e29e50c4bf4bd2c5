// Calls JavaScript from the progress engine while a blocking call waits, where the library has a hook for
// that.
#include "forms.h"

namespace mpi4node {
namespace {

Napi::FunctionReference* on_stall = nullptr;
// When the next call is due, by MPI_Wtime; 0 for never.
double due = 0;

// The function returns the seconds until it wants the next call. Its own MPI calls come back here.
int CallIfDue() {
  if (!interruptible || due == 0 || MPI_Wtime() < due) return 0;
  due = 0;
  const Interruptible inner(false);
  const Napi::HandleScope scope(main_env);
  const Napi::Value pause = on_stall->Call({});
  if (!pause.IsEmpty() && pause.IsNumber()) due = MPI_Wtime() + pause.As<Napi::Number>().DoubleValue();
  return 0;
}

#ifdef OPEN_MPI
void Hook(bool on) {
  static const auto add = reinterpret_cast<int (*)(int (*)())>(Find("opal_progress_register"));
  static const auto remove = reinterpret_cast<int (*)(int (*)())>(Find("opal_progress_unregister"));
  if (add && remove) (on ? add : remove)(CallIfDue);
}
#else
// For a library without a hook of its own. The probe has this one, if it has wrapped UCX.
void HookIntoUcx(bool on) {
  static const auto hook = static_cast<void (**)()>(Find("mpi4node_after_ucx_progress"));
  if (hook) *hook = on ? +[] { CallIfDue(); } : nullptr;
}

#ifdef MPICH
// MPIX_STREAM_NULL, MPIX_ASYNC_NOPROGRESS and MPIX_ASYNC_DONE, which older headers lack.
constexpr int kNoStream = 0x3c000000, kPending = 0, kDone = 1;
bool wanted = false, started = false;

int Poll(void*) {
  CallIfDue();
  started = wanted;
  return wanted ? kPending : kDone;
}

void Hook(bool on) {
  static const auto start = reinterpret_cast<int (*)(int (*)(void*), void*, int)>(Find("MPIX_Async_start"));
  if (!start) return HookIntoUcx(on);
  wanted = on;
  if (on && !started) started = start(Poll, nullptr, kNoStream) == MPI_SUCCESS;
}
#else
void Hook(bool on) { HookIntoUcx(on); }
#endif
#endif

Napi::Value OnStall(Args args) {
  on_stall = Keep(args[0]);
  return {};
}

// The argument is the seconds until the first call, or 0 to stop.
Napi::Value WatchStalls(Args args) {
  const double patience = Number(args, 0);
  due = patience > 0 ? MPI_Wtime() + patience : 0;
  Hook(patience > 0);
  return {};
}

const Chapter chapter{{"onStall", Cold<OnStall>}, {"watchStalls", Cold<WatchStalls>}};

}  // namespace
}  // namespace mpi4node
