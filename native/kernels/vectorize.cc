// Lets tests choose among the kernels' variants.
#include "vectorize.h"

#include "../call.h"

namespace mpi4node {
namespace {

// Argument: the most bits that a vector register may have. Returns how many the kernels will use.
Napi::Value LimitVectorBits(Args args) {
  widest_vector_bits = Number(args, 0);
  return Js(HasAvx512() ? 512 : HasAvx2() ? 256 : 128);
}

const Chapter chapter{{"limitVectorBits", Cold<LimitVectorBits>}};

}  // namespace
}  // namespace mpi4node
