// What every exported function shares: reading buffers, reporting errors, being exported.
#pragma once

#include <napi.h>

#include <initializer_list>
#include <utility>
#include <vector>

#include "handles.h"

namespace mpi4node {

// The environment of the one thread that calls MPI, for callbacks that MPI makes.
inline napi_env main_env = nullptr;

// Throws the JavaScript error for an MPI error code.
void Throw(int code);

inline bool Ok(int code) {
  if (code == MPI_SUCCESS) return true;
  Throw(code);
  return false;
}

// Tests the request of a call that returned `code`, and leaves in the result slot whether it has completed.
inline int Tested(int code, MPI_Request* request) {
  if (code != MPI_SUCCESS) return code;
  int done = 0;
  code = MPI_Test(request, &done, MPI_STATUS_IGNORE);
  frame->result = done;
  return code;
}

// The address of a typed array's first element; null for anything else.
inline void* Address(napi_env env, napi_value view) {
  void* data = nullptr;
  napi_get_typedarray_info(env, view, nullptr, nullptr, &data, nullptr, nullptr);
  return data;
}

// The typed arrays passed to a hot call. They are read only if the call needs them.
template <size_t N>
class Buffers {
 public:
  Buffers(napi_env env, napi_callback_info info) : env_(env), info_(info) {}

  template <typename T = void>
  T* at(size_t index) const {
    if (info_ != nullptr) {
      size_t count = N;
      napi_get_cb_info(env_, std::exchange(info_, nullptr), &count, views_, nullptr, nullptr);
    }
    return static_cast<T*>(Address(env_, views_[index]));
  }

  // For an array whose address may be in a slot. Passing it all the same keeps it alive during the call.
  char* at(size_t index, double address) const {
    return address != 0 ? reinterpret_cast<char*>(static_cast<intptr_t>(address)) : at<char>(index);
  }

 private:
  napi_env env_;
  mutable napi_callback_info info_;
  mutable napi_value views_[N];
};

// A hot call takes its numbers from the frame and returns an MPI error code.
template <size_t N, int (*Call)(const Buffers<N>&)>
napi_value Hot(napi_env env, napi_callback_info info) {
  Ok(Call(Buffers<N>(env, info)));
  return nullptr;
}

template <int (*Call)()>
napi_value Hot(napi_env, napi_callback_info) {
  Ok(Call());
  return nullptr;
}

// Whether the call under way holds no request and no frame slot, so that JavaScript may run inside it.
inline bool interruptible = false;

// Sets that flag until the end of the scope or expression.
class Interruptible {
 public:
  explicit Interruptible(bool value = true) : before_(std::exchange(interruptible, value)) {}
  ~Interruptible() { interruptible = before_; }

 private:
  const bool before_;
};

// A cold call takes ordinary arguments.
using Args = const Napi::CallbackInfo&;

template <Napi::Value (*Call)(Args)>
napi_value Cold(napi_env env, napi_callback_info info) {
  const Interruptible scope;
  return Call(Napi::CallbackInfo(env, info));
}

inline double Number(Args args, size_t index) { return args[index].As<Napi::Number>().DoubleValue(); }

inline int IntArg(Args args, size_t index) { return Int(Number(args, index)); }

// An address that was passed as a bigint.
inline void* Pointer(Args args, size_t index) {
  bool lossless;
  return reinterpret_cast<void*>(args[index].As<Napi::BigInt>().Int64Value(&lossless));
}

inline Napi::Value PointerValue(const void* address) {
  return Napi::BigInt::New(main_env, static_cast<int64_t>(reinterpret_cast<intptr_t>(address)));
}

template <typename T>
Napi::Value Js(T value) {
  return Napi::Value::From(main_env, value);
}

// The result of a cold call that has none.
inline Napi::Value Done(int code) {
  Ok(code);
  return {};
}

// Keeps a JavaScript function for the life of the process.
inline Napi::FunctionReference* Keep(Napi::Value function) {
  return new Napi::FunctionReference(Napi::Persistent(function.As<Napi::Function>()));
}

// Each source file exports its functions by defining one static Chapter.
struct Chapter {
  using Export = std::pair<const char*, napi_callback>;

  Chapter(std::initializer_list<Export> exports) { All().insert(All().end(), exports); }

  static std::vector<Export>& All() {
    static std::vector<Export> all;
    return all;
  }
};

}  // namespace mpi4node
