#include "learners/perceptron/intercept.hpp"

#include <algorithm>
#include <utility>

#include "kernels/training/perceptron.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {
namespace {

double least_error(const std::vector<ScoreCut>& cuts, double least) {
  for (const ScoreCut& cut : cuts) least = std::min(least, cut.error);
  return least;
}

}  // namespace

InterceptSearch::InterceptSearch(std::span<const double> classes, std::span<const double> weights)
    : classes_(classes),
      weights_(weights),
      bins_(4 * std::clamp<std::size_t>(classes.size() / 32, 1, 4096)),
      scores_(classes.size()),
      cells_(classes.size()),
      edge_error_(bins_) {}

std::vector<ScoreCut> InterceptSearch::best_cuts(double least, double largest, double to_beat,
                                                 double tolerance) {
  if (!(largest - least > perceptron_margin)) return {};
  const double scale = static_cast<double>(bins_ - 1) / (largest - least);
  kernels<PerceptronKernels>().locate(scores_.data(), classes_.data(), scores_.size(), least, scale,
                                      cells_.data());
  cell_weight_.assign(2 * bins_, 0);
  for (std::size_t seat = 0; seat < cells_.size(); ++seat) {
    cell_weight_[cells_[seat]] += weights_[seat];
  }
  // Four sums, or each addition would wait for the one before.
  double parts[4] = {};
  for (std::size_t bin = 0; bin < bins_; bin += 4) {
    for (std::size_t i = 0; i < 4; ++i) parts[i] += cell_weight_[2 * (bin + i)];
  }
  double error = (parts[0] + parts[1]) + (parts[2] + parts[3]), hope = to_beat;
  for (std::size_t bin = 0; bin < bins_; ++bin) {
    edge_error_[bin] = error;
    hope = std::min(hope, error);
    error += cell_weight_[2 * bin + 1] - cell_weight_[2 * bin];
  }

  std::vector<ScoreCut> cuts = cuts_within(hope + tolerance);
  double best = least_error(cuts, to_beat);
  if (best > hope + tolerance / 2) {
    // The best edge runs between scores too close to part, so the limit was too tight.
    cuts = cuts_within(best + tolerance);
    best = least_error(cuts, to_beat);
  }
  std::erase_if(
      cuts, [&](const ScoreCut& cut) { return best == to_beat || cut.error > best + tolerance; });
  return cuts;
}

std::vector<ScoreCut> InterceptSearch::cuts_within(double limit) {
  // Both neighbours of an edge within the limit are opened, with a little room for rounding.
  const double slack = 1e-14 * static_cast<double>(cells_.size());
  std::vector<std::uint8_t> open(bins_);
  std::uint8_t* flags = open.data();
  const double *edges = edge_error_.data(), *cells = cell_weight_.data();
  for (std::size_t bin = 0, bins = bins_; bin < bins; ++bin)
    flags[bin] = edges[bin] - cells[2 * bin] <= limit + slack;
  if (std::ranges::count(open, 1) == 0) return {};

  Buffer<std::uint32_t> seats(cells_.size());
  std::size_t count = 0;
  for (std::size_t seat = 0; seat < cells_.size(); ++seat) {
    seats[count] = static_cast<std::uint32_t>(seat);
    count += open[cells_[seat] >> 1];
  }
  std::vector<std::pair<double, std::uint32_t>> rows;
  for (const std::uint32_t seat : std::span(seats).first(count)) {
    if (weights_[seat] > 0) rows.emplace_back(scores_[seat], seat);
  }
  std::sort(rows.begin(), rows.end());

  std::vector<ScoreCut> cuts;
  std::int32_t bin = -1;
  double error = 0;
  for (std::size_t index = 0; index + 1 < rows.size(); ++index) {
    const auto [score, seat] = rows[index];
    const double next = rows[index + 1].first;
    if (cells_[seat] >> 1 != bin) {
      bin = cells_[seat] >> 1;
      error = edge_error_[bin];
    }
    error += (2 * classes_[seat] - 1) * weights_[seat];
    if (error <= limit && next - score > perceptron_margin) {
      cuts.push_back({score / 2 + next / 2, error});
    }
  }
  return cuts;
}

}  // namespace adaboost
