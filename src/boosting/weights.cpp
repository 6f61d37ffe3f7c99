#include "boosting/weights.hpp"

#include <cfloat>
#include <cmath>

#include "kernels/common/elementary.hpp"
#include "kernels/common/math.hpp"
#include "kernels/training/sums.hpp"

namespace adaboost {

namespace {

// Exponents up to this size give factors far from overflow, and need no shift.
constexpr double moderate = 100;
// After a shift the largest factor is about 1e100, which leaves the smaller ones room below it.
constexpr double shifted_largest = 230;
// An exponent this far below the largest gives a factor of 0 already.
constexpr double widest_gap = 2e3;

}  // namespace

double to_factors(std::span<double> exponents, double largest) {
  double shift = 0;
  if (std::abs(largest) > moderate) {
    largest = std::min(largest, DBL_MAX);
    for (double& exponent : exponents)
      exponent = std::clamp(exponent - largest, -widest_gap, 0.0) + shifted_largest;
    shift = largest - shifted_largest;
  }
  kernels<MathKernels>().exp(exponents.data(), exponents.data(), exponents.size());
  return shift;
}

double unshift(double total, double shift) {
  return shift == 0 ? total : std::min(exp_of(log_of(total) + shift), DBL_MAX);
}

double sum_over_rows(const TrainingRows& rows, double work, ThreadPool& pool,
                     const std::function<double(std::size_t, std::size_t)>& task) {
  // At least 16 pieces, so that a thread gets about the same rows in every pass.
  const std::size_t piece =
      std::clamp<std::size_t>(rows.size() / 16 + 1, 256, work > 8 ? 512 : 4096);
  std::vector<double> parts(rows.size() / piece + 1);
  pool.run_ranges(rows.size(), piece, work * rows.size(),
                  [&](auto begin, auto end, int) { parts[begin / piece] = task(begin, end); });
  return rows.problem.communicator.total(std::accumulate(parts.begin(), parts.end(), 0.0));
}

std::span<const double> Weights::sums(LeafAssignment& assignment) {
  Buffer<double>& sums = assignment.sums;
  if (!sums.empty()) return sums;
  const Statistics weights = statistics();
  const std::size_t width = weights.width();
  sums.assign(assignment.leaves() * channels, 0);
  const std::span<const RowSet> sets = assignment.sets();
  pool_.run_ranges(
      sets.size(), sets.size() / 64 + 1, 0.5 * rows_.size() * width,
      [&](auto begin, auto end, int) {
        for (std::size_t leaf = begin; leaf < end; ++leaf) {
          for (std::size_t k = 0; k < (weights.by_class() ? channels : 1); ++k) {
            double* own = &sums[leaf * channels + k];
            const std::size_t last = weights.by_class() ? rows_.class_start[k + 1] : rows_.size();
            sets[leaf].visit(rows_.class_start[k], last, [&](const Row* some, std::size_t count) {
              kernels<SumKernels>().add_values(weights.row_values(), some, count, own);
            });
            *own *= weights.factor(k);
          }
        }
      });
  rows_.problem.communicator.sum(sums);
  const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
  for (double& sum : sums) sum /= total;
  return sums;
}

double Weights::reweight(LeafAssignment& assignment, std::span<double> exponents) {
  double largest = 0;
  if (std::ranges::any_of(exponents, [](double one) { return std::abs(one) > moderate; })) {
    // The shift must follow the largest exponent that some weight really has.
    const std::span<const double> present = sums(assignment);
    for (std::size_t i = 0; i < exponents.size(); ++i) {
      if (present[i] == 0) exponents[i] = -DBL_MAX;
    }
    largest = std::ranges::max(exponents);
  }
  const double shift = to_factors(exponents, largest);
  return unshift(multiply(assignment, exponents), shift);
}

}  // namespace adaboost
