// Runs a list of float64 operations over arrays, a block of elements at a time, in loops that the compiler
// vectorizes. Each result has the bits that JavaScript would give.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

#include "element.h"
#include "float_sum.h"
#include "vectorize.h"

namespace mpi4node {
namespace {

// As in lib/binding/arithmetic.ts.
enum class Op {
  kLoad,
  kStore,
  kStream,
  kSum,
  kConstant,
  kIndex,
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMinimum,
  kMaximum,
  kNeg,
  kAbs,
  kSqrt,
  kFloor,
  kCeil,
  kFround,
  kExact,
  kCount
};
constexpr size_t kRegisters = 32, kMaxSteps = 128, kFields = 4;

// Short enough that the work on one block overlaps the memory traffic of the next.
constexpr size_t kBlock = 256, kLine = 64;

constexpr size_t kCachedElements = 1 << 18;
// Up to here a double holds every integer, and no sum or product that is larger rounds to one.
constexpr double kMaxExact = 0x1p53 - 1;

struct Step {
  Op op;
  size_t to, a, b;
  double value;
  napi_typedarray_type type;
  void* elements;
  // Whether the array is too long for the cache.
  bool is_far;
};

alignas(kLine) double blocks[kRegisters][kBlock];

// Of two zeros, or a zero and its negative, the one that `combine` makes of their bits.
template <typename Combine>
double Tie(double a, double b, Combine combine) {
  uint64_t x, y;
  std::memcpy(&x, &a, sizeof x);
  std::memcpy(&y, &b, sizeof y);
  x = combine(x, y);
  double tie;
  std::memcpy(&tie, &x, sizeof x);
  return a == b ? tie : std::numeric_limits<double>::quiet_NaN();
}

template <typename T>
const double* Load(const T* from, size_t size, double* room, bool is_far) {
  if (is_far) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kBlock; i += kLine / sizeof(T)) __builtin_prefetch(from + 4096 / sizeof(T) + i);
  }
  if constexpr (std::is_same_v<T, double>) return from;
  for (size_t i = 0; i < size; i++) room[i] = from[i];
  return room;
}

// Writes nothing and returns false unless every value fits.
template <typename T>
bool Store(const double* values, size_t size, T* to, [[maybe_unused]] bool streams) {
  const void* from = values;
  if constexpr (!std::is_same_v<T, double>) {
    alignas(kLine) static T converted[kBlock];
    int64_t misfits = 0;
    for (size_t i = 0; i < size; i++) {
      if constexpr (std::is_integral_v<T>) {
        constexpr double kLeast = std::max<double>(std::numeric_limits<T>::min(), -kMaxExact);
        constexpr double kMost = std::min<double>(std::numeric_limits<T>::max(), kMaxExact);
        const double above = values[i] > kLeast ? values[i] : kLeast;
        converted[i] = static_cast<T>(above < kMost ? above : kMost);
        misfits |= static_cast<double>(converted[i]) != values[i] ? -1 : 0;
      } else {
        converted[i] = static_cast<T>(values[i]);
      }
    }
    if (misfits) return false;
    from = converted;
  }
#if defined(__x86_64__)
  // Stores that pass the cache by spare the reading of what they overwrite.
  if (streams && size == kBlock && reinterpret_cast<uintptr_t>(to) % kLine == 0) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kBlock * sizeof(T) / sizeof(__m128i); i++)
      _mm_stream_si128(reinterpret_cast<__m128i*>(to) + i,
                       _mm_loadu_si128(static_cast<const __m128i*>(from) + i));
    return true;
  }
#endif
  if (to != from) std::memmove(to, from, size * sizeof(T));
  return true;
}

// Runs the steps on one block. `Size` is a constant for whole blocks, whose loops are then unrolled.
template <typename Size>
bool RunBlock(const Step* step, const Step* end, const double** registers, size_t start, Size size,
              double& sum) {
  for (; step < end; step++) {
    const double *const a = registers[step->a], *const b = registers[step->b];
    // The last operation before a plain store of doubles writes them itself.
    const Step& last = end[-1];
    const bool writes_target = step + 2 == end && step->op >= Op::kAdd && last.op == Op::kStore &&
                               last.a == step->to && last.type == napi_float64_array;
    double* const to = writes_target ? static_cast<double*>(last.elements) + start : blocks[step->to];
    registers[step->to] = to;
    const auto each = [&](auto compute) {
      const size_t count = size;
#if defined(__clang__)
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
      for (size_t i = 0; i < count; i++) to[i] = compute(a[i], b[i]);
    };
    switch (step->op) {
      case Op::kLoad:
        registers[step->to] = WithElements(step->type, step->elements, [&](auto* from) {
          return Load(from + start, size, to, step->is_far);
        });
        break;
      case Op::kStore:
      case Op::kStream:
        return WithElements(step->type, step->elements, [&](auto* target) {
          return Store(a, size, target + start, step->op == Op::kStream);
        });
      case Op::kSum:
        sum += SumFloats(size, [=](size_t i) { return a[i]; });
        break;
      case Op::kConstant:
        if (start == 0) std::fill_n(to, kBlock, step->value);
        break;
      case Op::kIndex: {
        const double first = step->value + start;
        for (int i = 0; i < static_cast<int>(size); i++) to[i] = first + i;
        break;
      }
      case Op::kAdd:
        each([](double x, double y) { return x + y; });
        break;
      case Op::kSub:
        each([](double x, double y) { return x - y; });
        break;
      case Op::kMul:
        each([](double x, double y) { return x * y; });
        break;
      case Op::kDiv:
        each([](double x, double y) { return x / y; });
        break;
      case Op::kMinimum:
        each([](double x, double y) { return x < y ? x : y < x ? y : Tie(x, y, std::bit_or<>()); });
        break;
      case Op::kMaximum:
        each([](double x, double y) { return x > y ? x : y > x ? y : Tie(x, y, std::bit_and<>()); });
        break;
      case Op::kNeg:
        each([](double x, double) { return -x; });
        break;
      case Op::kAbs:
        each([](double x, double) { return std::abs(x); });
        break;
      case Op::kSqrt:
        each([](double x, double) { return std::sqrt(x); });
        break;
      case Op::kFloor:
        each([](double x, double) { return std::floor(x); });
        break;
      case Op::kCeil:
        each([](double x, double) { return std::ceil(x); });
        break;
      case Op::kExact: {
        int64_t misfits = 0;
        for (size_t i = 0; i < size; i++) misfits |= (a[i] >= b[0]) & (a[i] <= kMaxExact) ? 0 : -1;
        if (misfits) return false;
        // An integer has no negative zero.
        each([](double x, double) { return x + 0.0; });
        break;
      }
      default:
        each([](double x, double) { return double{static_cast<float>(x)}; });
    }
  }
  return true;
}

// Returns how many elements were done before a block whose results did not fit.
size_t Run(const Step* steps, const Step* end, size_t count, double& sum) {
  const double* registers[kRegisters];
  std::copy_n(blocks, kRegisters, registers);
  size_t start = 0, size = kBlock;
  // A short first block brings the others to the start of a cache line.
  if (const Step& last = end[-1]; last.op == Op::kStream) {
    size -= WithElements(last.type, last.elements,
                         [](auto* to) { return reinterpret_cast<uintptr_t>(to) % kLine / sizeof *to; });
  }
  for (; start < count; start += size, size = kBlock) {
    size = std::min(size, count - start);
    const bool fits =
        size == kBlock ? RunBlock(steps, end, registers, start, std::integral_constant<size_t, kBlock>(), sum)
                       : RunBlock(steps, end, registers, start, size, sum);
    if (!fits) break;
  }
#if defined(__x86_64__)
  if (end[-1].op == Op::kStream) _mm_sfence();
#endif
  return start;
}

// Arguments: the code, and the arrays. The code is a count, which becomes the number done, room for the sum,
// and the steps.
Napi::Value RunArithmetic(Args args) {
  constexpr size_t kHeader = 2;
  const Array code(args.Env(), args[0]);
  if (code.type != napi_float64_array || code.length < kHeader + kFields ||
      code.length > kHeader + kMaxSteps * kFields)
    return Mismatch(args);
  auto* const numbers = static_cast<double*>(code.data);
  const size_t count = numbers[0], length = (code.length - kHeader) / kFields;
  Step steps[kMaxSteps];
  for (size_t i = 0; i < length; i++) {
    const double* const fields = numbers + kHeader + i * kFields;
    const auto field = [&](int nth) { return static_cast<size_t>(static_cast<int64_t>(fields[nth])); };
    Step& step = steps[i];
    step = {static_cast<Op>(field(0)), field(1), field(1), field(1), fields[3],
            napi_float64_array,        nullptr,  false};
    if (step.op <= Op::kStream) {
      const Array array(args.Env(), args[1 + field(2)]);
      if (!array.Has(field(3), count)) return Mismatch(args);
      step.type = array.type;
      step.is_far = array.length > kCachedElements;
      step.elements = WithElements(array, [&](auto* data) -> void* { return data + field(3); });
    } else if (step.op >= Op::kAdd) {
      step.a = field(2);
      step.b = field(3);
    }
    if (field(0) >= static_cast<size_t>(Op::kCount) || std::max({step.to, step.a, step.b}) >= kRegisters)
      return Mismatch(args);
  }
  double sum = 0;
  numbers[0] = Vectorized([&] { return Run(steps, steps + length, count, sum); });
  numbers[1] = sum;
  return {};
}

const Chapter chapter{{"runArithmetic", Cold<RunArithmetic>}};

}  // namespace
}  // namespace mpi4node
