// Calls JavaScript in the event loop's last turn, for which Node has no event.
#include <cstdlib>

#include "forms.h"

namespace mpi4node {
namespace {

// Node-API's headers leave out libuv, and other runtimes lack it.
template <typename Result = int, typename... Arguments>
Result Uv(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(Find(name))(arguments...);
}

constexpr int kUvPrepare = 9;

uv_loop_s* loop = nullptr;
Napi::FunctionReference* on_last_turn = nullptr;

// Runs before the loop waits. The handle holds the loop, so that a turn follows whatever was last to end.
void BeforeWaiting(void* handle) {
  static const auto ref = reinterpret_cast<void (*)(void*)>(Find("uv_ref"));
  static const auto unref = reinterpret_cast<void (*)(void*)>(Find("uv_unref"));
  static const auto is_alive = reinterpret_cast<int (*)(uv_loop_s*)>(Find("uv_loop_alive"));
  unref(handle);
  if (is_alive(loop)) return ref(handle);
  const Napi::HandleScope scope(main_env);
  // This fails once Node is shutting down, when there is nothing left to do.
  napi_call_function(main_env, Napi::Env(main_env).Undefined(), on_last_turn->Value(), 0, nullptr, nullptr);
}

Napi::Value OnLastTurn(Args args) {
  on_last_turn = Keep(args[0]);
  napi_get_uv_event_loop(main_env, &loop);
  void* const handle = std::calloc(1, Uv<size_t>("uv_handle_size", kUvPrepare));
  Uv("uv_prepare_init", loop, handle);
  Uv("uv_prepare_start", handle, BeforeWaiting);
  return {};
}

const Chapter chapter{{"onLastTurn", Cold<OnLastTurn>}};

}  // namespace
}  // namespace mpi4node
