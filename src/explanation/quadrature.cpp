#include "explanation/quadrature.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace adaboost {

namespace {

// Each step doubles the correct digits of a close first guess. A fixed count gives fixed bits.
constexpr int newton_steps = 8;

}  // namespace

// The points are the roots of the Legendre polynomial, found by Newton's method.
Quadrature::Quadrature(std::size_t count) {
  const auto n = static_cast<double>(count);
  for (double root = 0; root < n; ++root) {
    // Rounded to float, so that the last bit of a platform's cosine cannot matter.
    double x = static_cast<float>(std::cos(std::numbers::pi * (root + 0.75) / (n + 0.5)));
    double slope = 1;
    for (int turn = 0; turn < newton_steps; ++turn) {
      double value = 1, previous = 0;
      for (double k = 1; k <= n; ++k) {
        previous = std::exchange(value, ((2 * k - 1) * x * value - (k - 1) * previous) / k);
      }
      slope = n * (previous - x * value) / ((1 - x) * (1 + x));
      x -= value / slope;
    }
    points.push_back((1 - x) / 2);
    weights.push_back(1 / ((1 - x) * (1 + x) * slope * slope));
  }
}

}  // namespace adaboost
