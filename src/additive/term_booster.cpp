#include "additive/term_booster.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/training/term_steps.hpp"
#include "platform/dispatch.hpp"
#include "platform/require.hpp"

namespace adaboost {

namespace {

// A leaf, and a category, are shrunk as if they had so many more rows that were fitted exactly.
// On 14 tables, a third or three times as many changed the mean loss by 0.2% at most.
constexpr double leaf_prior = 10, category_prior = 40;
// A term with less than this share of the greatest gain does not move, so many are never used.
// Against 0.05, it lowered the loss by a third on 3,000 features of noise, and by 0.2% on 9 tables.
constexpr double least_share = 0.5;
// The share of the cycles in which even a term without gain is visited.
constexpr double least_frequency = 1.0 / 16;
// Under a log or logit link, the most by which one visit may change a score.
constexpr double most_change = 2;
// Keeps divisors above 0.
constexpr double tiny = 1e-300;

}  // namespace

TermBooster::TermBooster(const BinnedRows& rows, std::vector<BaggedTerm> terms,
                         const BoostOptions& options, std::span<const double> intercept,
                         std::span<const std::uint8_t> folds, ThreadPool& pool)
    : scores_(rows, options, intercept, folds),
      outputs_(intercept.size()),
      effective_rows_(rows.rows.copies().effective_rows),
      terms_(std::move(terms)),
      marked_(terms_.size()),
      has_moved_(terms_.size(), true),
      credits_(terms_.size()) {
  for (BaggedTerm& term : terms_) {
    rows.check(term.term);
    const std::size_t slots = outputs_ * term.term.size() * bag_count;
    if (zeros_.size() < slots) zeros_.assign(slots, 0.0);
    if (term.values.empty()) continue;
    require(term.values.size() == slots, "A term needs a value for each output, cell and bag.");
    for (double& value : term.values) value /= scores_.unit();
    scores_.sum(term.term, pool);
    scores_.add(term.values);
    pool.check();
  }
  mark();
  scores_.held_out(pool);  // This sets the resolution of a quantile loss.
  for (const BaggedTerm& term : terms_) {
    scores_.sum(term.term, pool);
    gains_.push_back(find_step(term, penalties(term.term), 1, pool));
    pool.check();
  }
}

// In units of the mean hessian of a row, so that they mean the same under every loss.
TermBooster::Penalties TermBooster::penalties(const Term& term) const {
  PerBag total{};
  const double* hessians = scores_.hessians();
  for (std::size_t cell = 0; cell < outputs_ * term.size(); ++cell) {
    for (std::size_t bag = 0; bag < bag_count; ++bag) total[bag] += *hessians++;
  }
  Penalties l2;
  for (std::size_t bag = 0; bag < bag_count; ++bag) {
    const double of_row = total[bag] / (effective_rows_ * outputs_) + tiny;
    l2.ordered[bag] = leaf_prior * of_row;
    l2.unordered[bag] = category_prior * of_row;
  }
  return l2;
}

// Sets `step_`, and returns its gain.
PerBag TermBooster::find_step(const BaggedTerm& bagged, const Penalties& l2, double rate,
                              ThreadPool& pool) {
  const Term& term = bagged.term;
  const TermStepKernels& kernel = kernels<TermStepKernels>();
  const std::size_t slots = term.size() * bag_count;
  double* step = room(step_, outputs_ * slots);
  const double* values = (bagged.values.empty() ? zeros_ : bagged.values).data();
  output_gains_.assign(outputs_, {});
  scratch_.resize(pool.size());
  pool.run(outputs_, 1.0 * outputs_ * slots, [&](std::size_t k, int thread) {
    (term.is_pair() ? kernel.pair : kernel.single)(
        {term.height(), term.width(), term.axes[0].unordered, term.axes.front().direction,
         term.axes.back().direction, rate, scores_.gradients() + k * slots,
         scores_.hessians() + k * slots, values + k * slots, l2.ordered.data(), l2.unordered.data(),
         step + k * slots, output_gains_[k].data(),
         room(scratch_[thread], scratch_per_cell * slots)});
  });
  PerBag gain{};
  for (const PerBag& own : output_gains_) {
    for (std::size_t bag = 0; bag < bag_count; ++bag)
      gain[bag] += bagged.takes_part[bag] * own[bag];
  }
  return gain;
}

void TermBooster::visit(std::size_t index, double rate, double frequency, const PerBag& top,
                        ThreadPool& pool) {
  BaggedTerm& term = terms_[index];
  scores_.sum(term.term, pool);
  const Penalties l2 = penalties(term.term);
  const std::size_t cells = outputs_ * term.term.size();
  const double steps = std::ceil(rate);
  const double limit = scores_.is_exponential() ? std::min(1.0, most_change / steps) : HUGE_VAL;
  update_.clear();
  for (int taken = 0; taken < steps; ++taken) {
    const PerBag gain = find_step(term, l2, rate / steps, pool);
    if (taken == 0) gains_[index] = gain;
    PerBag shares;
    for (std::size_t bag = 0; bag < bag_count; ++bag) {
      const double share = std::min(gain[bag] / top[bag], 1.0);
      shares[bag] =
          share < least_share ? 0 : rate / steps * std::min(share * share / frequency, 1.0);
    }
    if (shares == PerBag{}) break;
    has_moved_[index] = true;
    if (term.values.empty()) term.values.assign(cells * bag_count, 0.0);
    if (update_.empty()) update_.assign(cells * bag_count, 0.0);
    kernels<TermStepKernels>().take(cells, step_.data(), shares.data(), limit, scores_.hessians(),
                                    scores_.gradients(), term.values.data(), update_.data());
  }
  scores_.add(update_);
}

Buffer<double> TermBooster::cycle(double rate, double focus, ThreadPool& pool) {
  require(rate > 0 && rate <= 100, "The rate of a cycle must be above 0 and at most 100.");
  require(focus > 0 && focus <= 1, "The focus of a cycle must be above 0 and at most 1.");
  PerBag top;
  top.fill(tiny);
  for (const PerBag& gain : gains_) {
    for (std::size_t bag = 0; bag < bag_count; ++bag)
      top[bag] = std::max(top[bag], focus * gain[bag]);
  }
  for (std::size_t index = 0; index < terms_.size(); ++index) {
    double share = 0;
    for (std::size_t bag = 0; bag < bag_count; ++bag)
      share = std::max(share, gains_[index][bag] / top[bag]);
    // Visited this often, a term takes steps of at most half the rate.
    const double frequency = std::min(2 * share * share + least_frequency, 1.0);
    credits_[index] += frequency;
    if (credits_[index] < 1) continue;
    credits_[index] -= 1;
    visit(index, rate, frequency, top, pool);
    pool.check();
  }
  return scores_.held_out(pool);
}

void TermBooster::mark() {
  for (std::size_t index = 0; index < terms_.size(); ++index) {
    if (has_moved_[index]) marked_[index] = terms_[index].values;
  }
  has_moved_.assign(terms_.size(), false);
}

Buffer<double> TermBooster::marked_values(std::size_t term) const {
  Buffer<double> values = marked_[term];
  for (double& value : values) value *= scores_.unit();
  return values;
}

Buffer<double> TermBooster::scores(const BinnedRows& rows, ThreadPool& pool) const {
  require(rows.rows.problem.outputs() == outputs_, "These rows have other outputs.");
  std::vector<double> scores(rows.rows.size() * outputs_), means;
  for (const BaggedTerm& term : terms_) {
    if (term.values.empty()) continue;
    rows.check(term.term);
    means.assign(term.values.size() / bag_count, 0.0);
    for (std::size_t slot = 0; slot < term.values.size(); ++slot)
      means[slot / bag_count] += term.values[slot] * (scores_.unit() / bag_count);
    rows.add_scores(term.term, means, scores);
    pool.check();
  }
  return rows.in_callers_order(scores);
}

}  // namespace adaboost
