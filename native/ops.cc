// Reduction operations.
#include <cmath>
#include <cstdint>
#include <cstring>

#include "call.h"

namespace mpi4node {
namespace {

Napi::FunctionReference* on_user_op = nullptr;

// Memory for one side's copy. Allocating takes longer than combining, so all but the largest is used again.
class Scratch {
 public:
  Napi::ArrayBuffer Take(size_t bytes) {
    constexpr size_t kMostKept = 4 << 20;
    if (kept_ != nullptr) {
      Napi::ArrayBuffer buffer = kept_->Value();
      if (buffer.ByteLength() >= bytes) return buffer;
    }
    const auto buffer = Napi::ArrayBuffer::New(main_env, bytes);
    if (bytes <= kMostKept) delete std::exchange(kept_, new Kept(Napi::Persistent(buffer)));
    return buffer;
  }

 private:
  using Kept = Napi::Reference<Napi::ArrayBuffer>;
  Kept* kept_ = nullptr;
};

Scratch left_scratch, right_scratch;

// MPI gives a callback no closure, so each reduction passes a datatype of its own that stands for its
// function. JavaScript gets copies: it could keep a view of MPI's memory for longer than that memory lives.
void ApplyUserOp(void* in, void* inout, int* count, MPI_Datatype* type) {
  if (*count == 0) return;
  MPI_Aint lb, extent, true_lb, true_extent;
  MPI_Type_get_extent(*type, &lb, &extent);
  MPI_Type_get_true_extent(*type, &true_lb, &true_extent);
  const size_t bytes = (*count - 1) * extent + true_extent;
  const size_t room = *count * std::max(extent, true_extent);

  const Napi::HandleScope scope(main_env);
  auto left = left_scratch.Take(room), right = right_scratch.Take(room);
  std::memcpy(left.Data(), static_cast<char*>(in) + true_lb, bytes);
  std::memcpy(right.Data(), static_cast<char*>(inout) + true_lb, bytes);
  on_user_op->Call({Js(datatypes.Find(*type)), left, right, Js(*count)});
  if (right.ByteLength() >= bytes) std::memcpy(static_cast<char*>(inout) + true_lb, right.Data(), bytes);
}

// MPI's own min and max may give NaN on one rank and a number on another. These follow Math.min and Math.max.
template <bool kMax, typename T>
void Extreme(const void* left, void* right, int count) {
  const T* in = static_cast<const T*>(left);
  T* inout = static_cast<T*>(right);
  for (int i = 0; i < count; i++) {
    const T a = in[i], b = inout[i];
    if (std::isnan(a) || (kMax ? a > b : a < b) || (a == b && std::signbit(a) != kMax)) inout[i] = a;
  }
}

template <bool kMax>
void ApplyExtreme(void* in, void* inout, int* count, MPI_Datatype* type) {
  if (*type == MPI_FLOAT) return Extreme<kMax, float>(in, inout, *count);
  Extreme<kMax, double>(in, inout, *count);
}

// An int64 sum or product that gives, and passes on, the least int64 where it would wrap.
template <bool kProduct>
void ApplyChecked(void* left, void* right, int* count, MPI_Datatype*) {
  const int64_t* in = static_cast<const int64_t*>(left);
  int64_t* inout = static_cast<int64_t*>(right);
  for (int i = 0; i < *count; i++) {
    const int64_t a = in[i], b = inout[i];
    const bool wraps = kProduct ? __builtin_mul_overflow(a, b, &inout[i])
                                : a == INT64_MIN || b == INT64_MIN || __builtin_add_overflow(a, b, &inout[i]);
    if (wraps) inout[i] = INT64_MIN;
  }
}

Napi::Value ReduceLocal(Args args) {
  return Done(MPI_Reduce_local(Address(args.Env(), args[0]), Address(args.Env(), args[1]), IntArg(args, 2),
                               datatypes[Number(args, 3)], ops[Number(args, 4)]));
}

// The order is that of OP_IDS in lib/binding/ops.ts.
Napi::Value AddPredefinedOps(Args args) {
  on_user_op = Keep(args[0]);
  for (const MPI_Op op : {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_LAND, MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR,
                          MPI_BXOR, MPI_MINLOC, MPI_MAXLOC, MPI_REPLACE, MPI_NO_OP}) {
    ops.Add(op);
  }
  const std::pair<MPI_User_function*, bool> own[] = {{ApplyExtreme<false>, true}, {ApplyExtreme<true>, true},
                                                     {ApplyUserOp, false},        {ApplyUserOp, true},
                                                     {ApplyChecked<false>, true}, {ApplyChecked<true>, true}};
  for (const auto& [function, commutative] : own) {
    MPI_Op op;
    if (!Ok(MPI_Op_create(function, commutative, &op))) break;
    ops.Add(op);
  }
  return {};
}

const Chapter chapter{{"addPredefinedOps", Cold<AddPredefinedOps>}, {"reduceLocal", Cold<ReduceLocal>}};

}  // namespace
}  // namespace mpi4node
