// What the kernels of additive models share. They train eight bags at once, one in each lane.
#pragma once

#include "kernels/common/double8.hpp"
#include "kernels/training/term_sums.hpp"

namespace adaboost {
namespace {

inline Double8 bags_at(const double* values, std::size_t index) {
  return Double8::load(values + index * bag_count);
}

inline void set_bags(double* values, std::size_t index, const Double8& bags) {
  bags.store(values + index * bag_count);
}

inline void add_bags(double* values, std::size_t index, const Double8& bags) {
  set_bags(values, index, bags_at(values, index) + bags);
}

inline Double8 operator/(const Double8& a, const Double8& b) {
  return Double8::map([](Register x, Register y) { return x / y; }, a, b);
}

inline Double8 greater(const Double8& a, const Double8& b) { return if_above(a, b, a, b); }
inline Double8 lesser(const Double8& a, const Double8& b) { return if_above(a, b, b, a); }

inline Double8 clamp(const Double8& value, double least, double most) {
  return lesser(greater(value, Double8::all(least)), Double8::all(most));
}

}  // namespace
}  // namespace adaboost
