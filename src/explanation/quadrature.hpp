// Gauss-Legendre quadrature on [0, 1]. With n points it is exact for polynomials of degree 2n - 1.
#pragma once

#include <cstddef>
#include <vector>

namespace adaboost {

struct Quadrature {
  explicit Quadrature(std::size_t count);

  std::vector<double> points, weights;
};

}  // namespace adaboost
