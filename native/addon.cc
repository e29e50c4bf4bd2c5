// The addon's entry point.
#include "call.h"

namespace mpi4node {

static Napi::Object Register(Napi::Env env, Napi::Object exports) {
  main_env = env;
  for (const auto& [name, callback] : Chapter::All()) {
    napi_value function;
    napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, nullptr, &function);
    exports.Set(name, function);
  }
#define MPI4NODE_NAME(name) #name " "
  exports.Set("slots", MPI4NODE_SLOTS(MPI4NODE_NAME));
  return exports;
}

NODE_API_MODULE(mpi4node, Register)

}  // namespace mpi4node
