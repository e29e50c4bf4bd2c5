// Registers of 32-bit or 64-bit numbers, for code that a compiler cannot vectorize by itself.
#pragma once

// GCC 12 mistakes the undefined lanes in its own header for a fault.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <immintrin.h>
#pragma GCC diagnostic pop

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "vectorize.h"

#define AVX512_INLINE AVX512 __attribute__((always_inline)) inline
#define UNROLLED _Pragma("GCC unroll 64")

namespace mpi4node {

template <typename T>
struct Lanes {
  using Vector = __m512i;
  static constexpr bool kWide = sizeof(T) == 8;
  static constexpr unsigned kCount = 64 / sizeof(T);
  // Fills the lanes past the end of an array, where it sorts last.
  static constexpr T kPadding =
      std::is_floating_point_v<T> ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();

  AVX512_INLINE static Vector All(T value) { return Vector(value - Typed{}); }

  // The mask of the first `count` lanes, which may be none or more than all.
  static unsigned First(ptrdiff_t count) {
    return (1u << (count < 0 ? 0 : count < ptrdiff_t{kCount} ? count : kCount)) - 1;
  }

  AVX512_INLINE static Vector Load(const T* from) { return _mm512_loadu_si512(from); }

  AVX512_INLINE static Vector Load(const T* from, unsigned mask) {
    return kWide ? _mm512_mask_loadu_epi64(All(kPadding), mask, from)
                 : _mm512_mask_loadu_epi32(All(kPadding), mask, from);
  }

  AVX512_INLINE static void Store(T* to, Vector v) { _mm512_storeu_si512(to, v); }

  AVX512_INLINE static void Store(T* to, Vector v, unsigned mask) {
    kWide ? _mm512_mask_storeu_epi64(to, mask, v) : _mm512_mask_storeu_epi32(to, mask, v);
  }

  // Floats must not be NaN or -0.
  AVX512_INLINE static Vector Min(Vector a, Vector b) {
    if constexpr (std::is_same_v<T, double>) return Vector(_mm512_min_pd(__m512d(a), __m512d(b)));
    if constexpr (std::is_same_v<T, float>) return Vector(_mm512_min_ps(__m512(a), __m512(b)));
    if constexpr (std::is_signed_v<T>) return kWide ? _mm512_min_epi64(a, b) : _mm512_min_epi32(a, b);
    return kWide ? _mm512_min_epu64(a, b) : _mm512_min_epu32(a, b);
  }

  // Whichever of `a` and `b` is not `one`. More of a CPU's units can do this than can find a maximum.
  AVX512_INLINE static Vector Other(Vector a, Vector b, Vector one) {
    return _mm512_ternarylogic_epi32(a, b, one, 0x96);
  }

  // The mask of the lanes in which a < b.
  AVX512_INLINE static unsigned Less(Vector a, Vector b) {
    if constexpr (std::is_same_v<T, double>) return _mm512_cmp_pd_mask(__m512d(a), __m512d(b), _CMP_LT_OQ);
    if constexpr (std::is_same_v<T, float>) return _mm512_cmp_ps_mask(__m512(a), __m512(b), _CMP_LT_OQ);
    if constexpr (std::is_signed_v<T>)
      return kWide ? _mm512_cmplt_epi64_mask(a, b) : _mm512_cmplt_epi32_mask(a, b);
    return kWide ? _mm512_cmplt_epu64_mask(a, b) : _mm512_cmplt_epu32_mask(a, b);
  }

  // `one`, but `Other` in the lanes whose number has `bit` set.
  AVX512_INLINE static Vector OtherWhere(unsigned bit, Vector a, Vector b, Vector one) {
    const unsigned mask = bit == 1 ? 0xaaaa : bit == 2 ? 0xcccc : bit == 4 ? 0xf0f0 : 0xff00;
    return kWide ? _mm512_mask_ternarylogic_epi64(one, mask, a, b, 0x96)
                 : _mm512_mask_ternarylogic_epi32(one, mask, a, b, 0x96);
  }

  // Lane i takes lane i ^ `bits`.
  AVX512_INLINE static Vector Swap(Vector v, unsigned bits) {
    const Vector from = Vector(Numbers() ^ static_cast<Index>(bits));
    return kWide ? _mm512_permutexvar_epi64(from, v) : _mm512_permutexvar_epi32(from, v);
  }

  // The lanes of the lower or upper halves of `a` and `b`, in turn.
  AVX512_INLINE static Vector Interleave(Vector a, Vector b, unsigned half) {
    const Vector from = Vector((Numbers() >> 1) + (Numbers() & 1) * Index{kCount} + Index{half * kCount / 2});
    return kWide ? _mm512_permutex2var_epi64(a, from, b) : _mm512_permutex2var_epi32(a, from, b);
  }

  // The lanes of `mask`, moved to the front.
  AVX512_INLINE static Vector Compress(Vector v, unsigned mask) {
    return kWide ? _mm512_maskz_compress_epi64(mask, v) : _mm512_maskz_compress_epi32(mask, v);
  }

  // For eight lanes: those of `mask`, then the others.
  AVX512_INLINE static Vector Separate(Vector v, unsigned mask) {
    static constexpr auto kOrders = [] {
      std::array<std::array<uint8_t, 8>, 256> orders{};
      for (unsigned chosen = 0; chosen < 256; chosen++) {
        unsigned front = 0, back = 8;
        for (uint8_t lane = 0; lane < 8; lane++) orders[chosen][chosen >> lane & 1 ? front++ : --back] = lane;
      }
      return orders;
    }();
    return _mm512_permutexvar_epi64(_mm512_cvtepu8_epi64(_mm_loadu_si64(&kOrders[mask])), v);
  }

 private:
  using Index = std::conditional_t<kWide, uint64_t, uint32_t>;
  typedef T Typed __attribute__((vector_size(64)));
  typedef Index Indices __attribute__((vector_size(64)));

  AVX512_INLINE static Indices Numbers() {
    return Indices(kWide ? _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0)
                         : _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
  }
};

}  // namespace mpi4node
