#include "learners/training_target.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/common/math.hpp"

namespace adaboost {

namespace {
// Without it, one pure leaf would outvote all other members.
constexpr double share_floor = 0.01;
}  // namespace

TrainingTarget TrainingTarget::plain(const Statistics& statistics) {
  if (!statistics.by_class()) {
    const auto mean = [](const LeafSums& sums, Ragged& votes) {
      add_entry(votes, 0, sums.value(0));
    };
    return {statistics, Criterion::gini, mean};
  }
  const auto heaviest = [binary = statistics.channels == 2](const LeafSums& sums, Ragged& votes) {
    const double total = std::accumulate(sums.shares.begin(), sums.shares.end(), 0.0);
    const double enough = std::ranges::max(sums.shares) - tie * total;
    std::size_t k = 0;
    while (sums.shares[k] < enough) ++k;
    const std::uint32_t named = sums.channels[k];
    binary ? add_entry(votes, 0, named == 1 ? 1 : -1) : add_entry(votes, named, 1);
  };
  return {statistics, Criterion::gini, heaviest};
}

void share_votes(std::span<double> shares, double* votes) {
  for (double& share : shares) share = std::max(share, share_floor);
  kernels<MathKernels>().log(shares.data(), shares.data(), shares.size());
  if (shares.size() == 2) {
    votes[0] = shares[1] - shares[0];
    return;
  }
  const auto classes = static_cast<double>(shares.size());
  const double mean = std::accumulate(shares.begin(), shares.end(), 0.0) / classes;
  for (std::size_t k = 0; k < shares.size(); ++k) votes[k] = (classes - 1) * (shares[k] - mean);
}

}  // namespace adaboost
