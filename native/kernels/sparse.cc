// The sparse product.
#include <algorithm>
#include <type_traits>

#include "element.h"
#include "quad.h"
#include "vectorize.h"

namespace mpi4node {
namespace {

// An argument's elements. Anything but a typed array of T has none.
template <typename T>
struct Elements {
  Elements(Args args, size_t index) {
    if (args[index].IsUndefined()) return;
    const Array array(args.Env(), args[index]);
    if (array.type != (std::is_same_v<T, double> ? napi_float64_array : napi_int32_array)) return;
    data = static_cast<T*>(array.data);
    length = array.length;
  }

  T* data = nullptr;
  size_t length = 0;
};

using Doubles = Elements<double>;
using Integers = Elements<int32_t>;

// The rows of a band go in groups of this many, whose values are stored one diagonal after another.
constexpr size_t kGroup = 8;

template <typename Column, typename Value>
struct Product {
  const int32_t* offsets;
  const Column* columns;
  const Value* values;
  const double* vector;

  const double* Origin(size_t row) const { return sizeof(Column) == 2 ? vector + row : vector; }

  // Calls `store(row, sum)` for the rows from `row` on while they have `kLength` entries. Returns the next
  // row.
  template <int kLength, typename Store>
  size_t RunOfLength(size_t row, size_t end, Store& store) const {
    ptrdiff_t at = offsets[row];
    do {
      const double* x = Origin(row);
      double sum = values[at] * x[columns[at]];
#pragma GCC unroll 16
      for (int k = 1; k < kLength; k++) sum += values[at + k] * x[columns[at + k]];
      store(row, sum);
      at += kLength;
    } while (++row < end && offsets[row + 1] == at + kLength);
    return row;
  }

  // Sets `out` for rows that each have the columns of the one above, plus one. Returns its product with
  // `factors`.
  double Band(size_t first, size_t end, double* __restrict out, const double* factors) const {
    constexpr size_t kParts = kGroup / kQuad;
    const Column* const pattern = columns + offsets[first];
    const ptrdiff_t length = offsets[first + 1] - offsets[first];
    const Value* diagonal = values + offsets[first];
    const double* x = Origin(first);
    Quad totals[kParts] = {};
    for (size_t row = first; row < end; row += kGroup, x += kGroup) {
      Quad sums[kParts] = {};
      for (ptrdiff_t k = 0; k < length; k++, diagonal += kGroup) {
        for (size_t part = 0; part < kParts; part++)
          AddProducts(sums[part], diagonal + part * kQuad, x + pattern[k] + part * kQuad);
      }
#pragma GCC unroll 2
      for (size_t part = 0; part < kParts; part++) {
        double* const to = out + row + part * kQuad;
        for (size_t lane = 0; lane < kQuad; lane++) to[lane] = sums[part][lane];
        if (factors) AddProducts(totals[part], factors + row + part * kQuad, to);
      }
    }
    return Total(totals);
  }

  double ShortRow(size_t row) const {
    const double* x = Origin(row);
    double sum = 0;
    for (ptrdiff_t at = offsets[row], end = offsets[row + 1]; at < end; at++) {
      sum += values[at] * x[columns[at]];
      // Keeps the compiler from vectorizing, which would add branches.
      asm("" : "+r"(at));
    }
    return sum;
  }

  // Two sums halve the chain of additions that each wait for the last.
  double AnyRow(size_t row) const {
    const double* x = Origin(row);
    double even = 0, odd = 0;
    ptrdiff_t at = offsets[row];
    const ptrdiff_t end = offsets[row + 1];
    for (; at + 1 < end; at += 2) {
      even += values[at] * x[columns[at]];
      odd += values[at + 1] * x[columns[at + 1]];
    }
    return even + odd + (at < end ? values[at] * x[columns[at]] : 0);
  }

  // A short row costs more in its loop than in its arithmetic, so each short length has code with no loop.
  // Returns the total of what `put(row, sum)` returns.
  template <typename Store>
  __attribute__((flatten)) double Rows(size_t row, size_t end, Store put) const {
    double total = 0;
    const auto store = [&](size_t at, double sum) { total += put(at, sum); };
    while (row < end) {
      // Where lengths vary, the jump to that code would be mispredicted as well as its end.
      const int32_t length = offsets[row + 1] - offsets[row];
      if (length < 10 && row + 3 <= end &&
          ((offsets[row + 2] - offsets[row + 1] - length) | (offsets[row + 3] - offsets[row + 2] - length))) {
        store(row, ShortRow(row));
        row++;
        continue;
      }
      switch (length) {
#define MPI4NODE_LENGTH(n)                 \
  case n:                                  \
    row = RunOfLength<n>(row, end, store); \
    break
        MPI4NODE_LENGTH(1);
        MPI4NODE_LENGTH(2);
        MPI4NODE_LENGTH(3);
        MPI4NODE_LENGTH(4);
        MPI4NODE_LENGTH(5);
        MPI4NODE_LENGTH(6);
        MPI4NODE_LENGTH(7);
        MPI4NODE_LENGTH(8);
        MPI4NODE_LENGTH(9);
        default:
          store(row, AnyRow(row));
          row++;
      }
    }
    return total;
  }
};

template <typename Column, typename Value>
Product(const int32_t*, const Column*, const Value*, const double*) -> Product<Column, Value>;

template <typename Body>
double WithProduct(const int32_t* offsets, const Array& columns, const Array& values, const double* x,
                   Body body) {
  const auto with_columns = [&](const auto* indices) {
    if (values.type == napi_float32_array)
      return body(Product{offsets, indices, static_cast<const float*>(values.data), x});
    return body(Product{offsets, indices, static_cast<const double*>(values.data), x});
  };
  if (columns.type == napi_int16_array) return with_columns(static_cast<const int16_t*>(columns.data));
  return with_columns(static_cast<const int32_t*>(columns.data));
}

// Arguments: start, end, offsets, columns, values, width, x, y, weights, bands, rows.
// The indices inside the arrays were checked when the matrix was built, and users never get these arrays.
Napi::Value MultiplyRows(Args args) {
  const size_t start = Number(args, 0), end = Number(args, 1), width = Number(args, 5);
  const Integers offsets(args, 2), bands(args, 9), rows(args, 10);
  const Array columns(args.Env(), args[3]), values(args.Env(), args[4]);
  const Doubles x(args, 6), y(args, 7), weights(args, 8);
  if (start >= end || end >= offsets.length || x.length != width || (rows.data && end > rows.length))
    return Mismatch(args);
  const size_t entries = offsets.data[end], height = rows.data ? rows.data[end - 1] + 1 : end;
  if (entries > columns.length || entries > values.length || height > y.length) return Mismatch(args);
  if (weights.data && weights.length != y.length) return Mismatch(args);

  double* const out = y.data;
  const double* const factors = weights.data;
  const int32_t* const places = rows.data;
  return Js(WithProduct(offsets.data, columns, values, x.data, [=](const auto product) {
    if (places) {
      return product.Rows(start, end, [=](size_t row, double sum) {
        out[places[row]] += sum;
        return factors ? factors[places[row]] * sum : 0;
      });
    }
    const auto put = [=](size_t row, double sum) {
      out[row] = sum;
      return factors ? factors[row] * sum : 0;
    };
    // The bounds alternate: plain rows end where a band starts.
    const int32_t* const last = bands.data + bands.length;
    const int32_t* band =
        bands.data + (std::upper_bound(bands.data, bands.data + bands.length, start) - bands.data) / 2 * 2;
    double total = 0;
    for (size_t row = start;; band += 2) {
      const size_t stop = band < last ? std::min<size_t>(band[0], end) : end;
      total += product.Rows(row, stop, put);
      if (stop == end) return total;
      row = band[1];
      total += Vectorized([=] { return product.Band(stop, row, out, factors); });
    }
  }));
}

const Chapter chapter{{"multiplyRows", Cold<MultiplyRows>}};

}  // namespace
}  // namespace mpi4node
