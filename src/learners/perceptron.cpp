#include "learners/perceptron.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <utility>

#include "learners/perceptron_intercept.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {
namespace {

constexpr std::size_t block = perceptron_block;
constexpr double infinity = std::numeric_limits<double>::infinity();
// Errors closer than this share of the total weight are tied.
constexpr double tie = 1e-12;

// Vectors, outputs x inputs, with the thresholds that suit them best.
struct Offer {
  Buffer<double> vectors;
  std::vector<ScoreCut> cuts;

  double least_error() const {
    return cuts.empty() ? infinity : std::ranges::min(cuts, {}, &ScoreCut::error).error;
  }
};

// One call of PerceptronTrainer::train.
class Training {
 public:
  Training(const DealtRows& rows, const PerceptronInputs& inputs, std::span<const double> weights,
           Team& team)
      : rows_(rows),
        data_(inputs.blocks(rows)),
        team_(team),
        pass_time_(static_cast<double>(inputs.stored() * rows.outputs) / 3),
        piece_(1 + static_cast<std::size_t>(1e6 / pass_time_ * static_cast<double>(rows.blocks))),
        vectors_(rows.outputs * inputs.size(), 0.0),
        order_(rows.blocks) {
    deal(weights);
    // With many classes, a tie goes to the lowest.
    for (std::size_t output = 1; output < rows.outputs; ++output) {
      vectors_[output * inputs.size()] = -perceptron_margin * static_cast<double>(output);
    }
  }

  // Each pass runs beside the judging of the two offers that the one before it made.
  Offer run(int passes, Key key) {
    std::array<Offer, 2> judged, made;
    for (int number = 0; number <= passes && least_error_ > 0; ++number) {
      team_.run(3, 2 * pass_time_, [&](std::size_t task, int lane) {
        if (task == 0 && number < passes) made = pass(derive(key, number), lane);
        if (task > 0 && number > 0) judge(judged[task - 1], searches_[task - 1], lane);
      });
      for (Offer& offer : judged) consider(std::move(offer));
      judged = std::exchange(made, {});
    }
    Offer best = std::move(offers_.front());
    std::erase_if(best.cuts, [&](ScoreCut cut) { return cut.error > least_error_ + tolerance_; });
    return best;
  }

 private:
  // Puts the weights in their slots, scaled so that those above 0 average 1.
  void deal(std::span<const double> weights) {
    weights_.resize(rows_.classes.size());
    std::fill(weights_.end() - block, weights_.end(), 0.0);
    double largest = 0;
    for (std::size_t slot = 0; slot < weights.size(); ++slot) {
      largest = std::max(largest, weights_[slot] = weights[rows_.position[slot]]);
    }
    if (!(largest > 0)) throw std::invalid_argument("A perceptron needs a row that has weight.");
    double total = 0, second_class = 0;
    std::size_t count = 0;
    for (std::size_t slot = 0; slot < weights.size(); ++slot) {
      const double weight = weights_[slot] /= largest;
      total += weight;
      second_class += weight * rows_.classes[slot];
      count += weight > 0;
    }
    const double factor = static_cast<double>(count) / total;
    for (double& weight : weights_) weight *= factor;
    tolerance_ = tie * static_cast<double>(count);
    if (rows_.outputs == 1) {
      // The constant answers come first.
      consider({vectors_, {{1, second_class * factor}, {-1, (total - second_class) * factor}}});
      for (auto& search : searches_) search.emplace(rows_.classes, weights_);
    }
  }

  // Calls action(begin, end) over the blocks in pieces of about a millisecond.
  template <class Action>
  void in_pieces(int lane, Action action) {
    for (std::size_t begin = 0; begin < rows_.blocks; begin += piece_) {
      action(begin, std::min(rows_.blocks, begin + piece_));
      team_.check(lane);
    }
  }

  std::array<Offer, 2> pass(Key key, int lane) {
    const auto blocks = static_cast<std::uint32_t>(order_.size());
    std::iota(order_.begin(), order_.end(), 0U);
    for (std::uint32_t step = 0; step < blocks; ++step) {
      std::swap(order_[step], order_[shuffle_partner(key, step, blocks)]);
    }
    Buffer<double> late(vectors_.size(), 0.0);
    std::vector<std::uint8_t> marks(rows_.outputs);
    const PerceptronState state{weights_.data(), vectors_.data(), late.data(), marks.data()};
    in_pieces(lane, [&](std::size_t begin, std::size_t end) {
      kernels_.learn(data_, &order_[begin], end - begin, static_cast<double>(begin), state);
    });
    for (std::size_t at = 0; at < late.size(); ++at) late[at] = vectors_[at] - late[at] / blocks;
    return {Offer{vectors_, {}}, Offer{std::move(late), {}}};
  }

  void judge(Offer& offer, std::optional<InterceptSearch>& search, int lane) {
    double range[] = {infinity, -infinity}, error = 0;
    in_pieces(lane, [&](std::size_t begin, std::size_t end) {
      if (search) {
        kernels_.score(data_, begin, end, offer.vectors.data(), search->scores(), range);
      } else {
        error += kernels_.error(data_, begin, end, offer.vectors.data(), weights_.data());
      }
    });
    offer.cuts = search ? search->best_cuts(range[0], range[1], least_error_, tolerance_)
                        : std::vector<ScoreCut>{{0, error}};
  }

  // Keeps the offers that may yet be the first to tie the least error.
  void consider(Offer offer) {
    if (offer.least_error() >= least_error_) return;
    least_error_ = offer.least_error();
    std::erase_if(offers_, [&](const Offer& earlier) {
      return earlier.least_error() > least_error_ + tolerance_;
    });
    offers_.push_back(std::move(offer));
  }

  const PerceptronKernels& kernels_ = kernels<PerceptronKernels>();
  const DealtRows& rows_;
  const InputBlocks data_;
  Team& team_;
  const double pass_time_;  // in nanoseconds
  const std::size_t piece_;
  Buffer<double> weights_;
  Buffer<double> vectors_;
  std::vector<std::uint32_t> order_;
  std::array<std::optional<InterceptSearch>, 2> searches_;
  std::vector<Offer> offers_;
  double least_error_ = infinity;
  double tolerance_ = 0;
};

}  // namespace

PerceptronTrainer::PerceptronTrainer(const Matrix& values, std::span<const std::int32_t> levels,
                                     std::span<const std::uint32_t> order,
                                     std::span<const std::uint32_t> class_start, Team& team)
    : rows_(values, levels, order, class_start), inputs_(rows_, {}, team) {}

PerceptronFit PerceptronTrainer::train(std::span<const double> weights,
                                       std::span<const std::int32_t> features, int max_iter,
                                       Key key, Team& team) const {
  if (max_iter < 1) throw std::invalid_argument("A perceptron needs max_iter of at least 1.");
  std::optional<PerceptronInputs> subset;
  if (!features.empty() && features.size() < rows_.levels.size()) {
    subset.emplace(rows_, features, team);
  }
  const PerceptronInputs& inputs = subset ? *subset : inputs_;
  const Offer best = Training(rows_, inputs, weights, team).run(max_iter, key);
  PerceptronFit fit{{}, {}, inputs_.fill()};
  for (std::size_t output = 0; output < rows_.outputs; ++output) {
    const double bias = inputs.append_coefficients(&best.vectors[output * inputs.size()], fit.coef);
    fit.intercept.push_back(bias - best.cuts.front().threshold);
  }
  return fit;
}

}  // namespace adaboost
