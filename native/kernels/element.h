// Runs a template for the element type of a typed array.
#pragma once

#include <cstdint>

#include "../call.h"

namespace mpi4node {

struct Array {
  Array(napi_env env, napi_value value) {
    napi_get_typedarray_info(env, value, &type, &length, &data, nullptr, nullptr);
  }

  bool Has(size_t offset, size_t count) const { return offset <= length && count <= length - offset; }

  // Anything but a typed array has no elements.
  napi_typedarray_type type = napi_uint8_array;
  size_t length = 0;
  void* data = nullptr;
};

// Calls `body` with a pointer to the elements.
template <typename Body>
auto WithElements(const Array& array, Body body) {
  switch (array.type) {
    case napi_int8_array:
      return body(static_cast<int8_t*>(array.data));
    case napi_int16_array:
      return body(static_cast<int16_t*>(array.data));
    case napi_uint16_array:
      return body(static_cast<uint16_t*>(array.data));
    case napi_int32_array:
      return body(static_cast<int32_t*>(array.data));
    case napi_uint32_array:
      return body(static_cast<uint32_t*>(array.data));
    case napi_bigint64_array:
      return body(static_cast<int64_t*>(array.data));
    case napi_biguint64_array:
      return body(static_cast<uint64_t*>(array.data));
    case napi_float32_array:
      return body(static_cast<float*>(array.data));
    case napi_float64_array:
      return body(static_cast<double*>(array.data));
    default:
      return body(static_cast<uint8_t*>(array.data));
  }
}

// The kernels check their own bounds, since MPI is not there to be handed checked counts.
inline Napi::Value Mismatch(Args args) {
  Napi::RangeError::New(args.Env(), "A kernel's arrays do not match").ThrowAsJavaScriptException();
  return {};
}

}  // namespace mpi4node
