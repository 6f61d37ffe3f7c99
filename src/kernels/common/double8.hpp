// Eight doubles in vector registers, for kernels whose short loops compilers fail to vectorise.
// The lanes, and the order in which sum() adds them, are the same for every instruction set.
#pragma once

#include <cstddef>
#include <cstring>

#ifdef __AVX512F__
#include <immintrin.h>
#endif

namespace adaboost {
namespace {

#ifdef __GNUC__
using Double2 = double __attribute__((vector_size(16)));
inline double sum_of_lanes(Double2 x) { return x[0] + x[1]; }
#ifdef __AVX2__
using Double4 = double __attribute__((vector_size(32)));
inline double sum_of_lanes(Double4 x) {
  return sum_of_lanes(Double2{x[0], x[1]} + Double2{x[2], x[3]});
}
#endif
#if defined(__AVX512F__)
using Register = double __attribute__((vector_size(64)));
inline double sum_of_lanes(Register x) {
  return sum_of_lanes(Double4{x[0], x[1], x[2], x[3]} + Double4{x[4], x[5], x[6], x[7]});
}
#elif defined(__AVX2__)
using Register = Double4;
#else
using Register = Double2;
#endif
#else
using Register = double;
inline double sum_of_lanes(double x) { return x; }
#endif

struct Double8 {
  static constexpr std::size_t parts = 8 * sizeof(double) / sizeof(Register);
  static constexpr std::size_t lanes = 8 / parts;

  // Applies `operation` to the operands, a register at a time.
  template <class Operation, class... Operands>
  static Double8 map(Operation operation, const Operands&... operands) {
    Double8 result;
    for (std::size_t index = 0; index < parts; ++index) {
      result.part[index] = operation(operands.part[index]...);
    }
    return result;
  }

  static Double8 all(double value) {
    return map([=] { return value - Register{}; });
  }

  static Double8 load(const double* from) {
    Double8 result;
    for (std::size_t index = 0; index < parts; ++index) {
      std::memcpy(&result.part[index], from + index * lanes, sizeof(Register));
    }
    return result;
  }

  void store(double* to) const {
    for (std::size_t index = 0; index < parts; ++index) {
      std::memcpy(to + index * lanes, &part[index], sizeof(Register));
    }
  }

  double sum() const {
    Double8 folded = *this;
    for (std::size_t half = parts / 2; half > 0; half /= 2) {
      for (std::size_t index = 0; index < half; ++index) {
        folded.part[index] += folded.part[index + half];
      }
    }
    return sum_of_lanes(folded.part[0]);
  }

  double operator[](std::size_t lane) const {
#ifdef __GNUC__
    return part[lane / lanes][lane % lanes];
#else
    return part[lane];
#endif
  }

  Register part[parts];
};

inline Double8 operator+(const Double8& a, const Double8& b) {
  return Double8::map([](Register x, Register y) { return x + y; }, a, b);
}

inline Double8 operator-(const Double8& a, const Double8& b) {
  return Double8::map([](Register x, Register y) { return x - y; }, a, b);
}

inline Double8 operator*(const Double8& a, const Double8& b) {
  return Double8::map([](Register x, Register y) { return x * y; }, a, b);
}

inline Double8 operator*(double a, const Double8& b) { return Double8::all(a) * b; }

// Lane i is term(i).sum().
template <class Term>
inline Double8 sum_each(Term term) {
#if defined(__GNUC__) && defined(__AVX512F__)
  const auto quarters = [&](std::size_t i) {
    const Register a = term(i).part[0], b = term(i + 2).part[0];
    return _mm512_maskz_shuffle_f64x2(0xFF, a, b, 0x44) +
           _mm512_maskz_shuffle_f64x2(0xFF, a, b, 0xEE);
  };
  const auto halves = [&](std::size_t i) {
    const Register a = quarters(i), b = quarters(i + 4);
    return _mm512_maskz_shuffle_f64x2(0xFF, a, b, 0x88) +
           _mm512_maskz_shuffle_f64x2(0xFF, a, b, 0xDD);
  };
  const Register even = halves(0), odd = halves(1);
  return {{_mm512_maskz_unpacklo_pd(0xFF, even, odd) + _mm512_maskz_unpackhi_pd(0xFF, even, odd)}};
#else
  double sums[8];
  for (std::size_t i = 0; i < 8; ++i) sums[i] = term(i).sum();
  return Double8::load(sums);
#endif
}

// Per lane, a > b ? yes : no.
inline Double8 if_above(const Double8& a, const Double8& b, const Double8& yes, const Double8& no) {
  const auto choose = [](Register x, Register y, Register p, Register q) { return x > y ? p : q; };
  return Double8::map(choose, a, b, yes, no);
}

// Per lane, a == b ? value : 0.
inline Double8 where_equal(const Double8& a, const Double8& b, const Double8& value) {
  const auto keep = [](Register x, Register y, Register p) { return x == y ? p : Register{}; };
  return Double8::map(keep, a, b, value);
}

}  // namespace
}  // namespace adaboost
