#include "learners/perceptron/trainer.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "kernels/training/sums.hpp"
#include "learners/perceptron/intercept.hpp"
#include "platform/dispatch.hpp"

namespace adaboost {
namespace {

constexpr std::size_t block = perceptron_block;
constexpr double infinity = std::numeric_limits<double>::infinity();
// Errors closer than this share of the total weight are tied.
constexpr double tie = 1e-12;
// The candidates of so many passes are held at a time, which bounds their memory.
constexpr int passes_at_once = 8;

// Vectors, outputs x inputs, with the thresholds that suit them best.
struct Candidate {
  Buffer<double> vectors;
  std::vector<ScoreCut> cuts;

  double least_error() const {
    return cuts.empty() ? infinity : std::ranges::min(cuts, {}, &ScoreCut::error).error;
  }
};

// One call of PerceptronTrainer::train.
class Training {
 public:
  Training(const ShuffledRows& rows, const PerceptronInputs& inputs,
           std::span<const double> weights, ThreadPool& pool)
      : rows_(rows),
        data_(inputs.blocks(rows)),
        pool_(pool),
        pass_time_(static_cast<double>(inputs.stored() * rows.outputs) / 3),
        piece_(1 + static_cast<std::size_t>(1e6 / pass_time_ * static_cast<double>(rows.blocks))),
        vectors_(rows.outputs * inputs.size(), 0.0),
        order_(rows.blocks) {
    seat_weights(weights);
    // With many classes, a tie goes to the lowest.
    for (std::size_t output = 1; output < rows.outputs; ++output) {
      vectors_[output * inputs.size()] = -perceptron_margin * static_cast<double>(output);
    }
  }

  // One thread makes the passes while another judges their candidates, and then it judges too.
  Candidate run(int passes, Key key) {
    for (int first = 0, count; first < passes && least_error_ > 0; first += count) {
      count = std::min(passes - first, passes_at_once);
      std::array<std::array<Candidate, 2>, passes_at_once> candidates;
      std::array<std::atomic<bool>, passes_at_once> judged{};
      std::atomic<int> made = 0, taken = 0;
      pool_.run(2, 2 * count * pass_time_, [&](std::size_t task, int thread) {
        for (int number = 0; task == 0 && number < count; ++number) {
          candidates[number] = pass(derive(key, first + number), thread);
          made = number + 1;
        }
        for (int number = taken++; number < count; number = taken++) {
          while (made <= number) {
            std::this_thread::yield();
            pool_.check(thread);
          }
          // Only an earlier candidate may rule one out, since it would also win a tie.
          double to_beat = least_error_;
          for (int earlier = 0; earlier < number; ++earlier) {
            if (!judged[earlier]) continue;
            for (const Candidate& candidate : candidates[earlier])
              to_beat = std::min(to_beat, candidate.least_error());
          }
          judge(candidates[number], to_beat, searches_[task], thread);
          judged[number] = true;
        }
      });
      for (auto& pair : candidates) {
        for (Candidate& candidate : pair) consider(std::move(candidate));
      }
    }
    Candidate best = std::move(candidates_.front());
    std::erase_if(best.cuts, [&](ScoreCut cut) { return cut.error > least_error_ + tolerance_; });
    return best;
  }

 private:
  // Puts the weights in their seats, scaled so that those above 0 average 1.
  void seat_weights(std::span<const double> weights) {
    weights_.resize(rows_.classes.size());
    std::fill(weights_.end() - block, weights_.end(), 0.0);
    const double total = kernels<SumKernels>().sum_and_least(weights.data(), weights.size()).sum;
    if (!(total > 0)) throw std::invalid_argument("A perceptron needs a row that has weight.");
    const auto count = weights.size() - std::ranges::count(weights, 0.0);
    const double factor = static_cast<double>(count) / total;
    for (std::size_t seat = 0; seat < weights.size(); ++seat) {
      weights_[seat] = weights[rows_.position[seat]] * factor;
    }
    tolerance_ = tie * static_cast<double>(count);
    if (rows_.outputs == 1) {
      // The two constant predictions are the first candidates.
      const auto weight_of = [&](std::span<const double> some) {
        return some.empty()
                   ? 0
                   : factor * kernels<SumKernels>().sum_and_least(some.data(), some.size()).sum;
      };
      consider({vectors_,
                {{1, weight_of(weights.subspan(rows_.first_class_size))},
                 {-1, weight_of(weights.first(rows_.first_class_size))}}});
    }
  }

  // Calls action(begin, end) over the blocks in pieces of about a millisecond.
  template <class Action>
  void in_pieces(int thread, Action action) {
    for (std::size_t begin = 0; begin < rows_.blocks; begin += piece_) {
      action(begin, std::min(rows_.blocks, begin + piece_));
      pool_.check(thread);
    }
  }

  std::array<Candidate, 2> pass(Key key, int thread) {
    const auto blocks = static_cast<std::uint32_t>(order_.size());
    std::iota(order_.begin(), order_.end(), 0U);
    for (std::uint32_t step = 0; step < blocks; ++step) {
      std::swap(order_[step], order_[shuffle_partner(key, step, blocks)]);
    }
    Buffer<double> late(vectors_.size(), 0.0);
    std::vector<std::uint8_t> marks(rows_.outputs);
    const PerceptronState state{weights_.data(), vectors_.data(), late.data(), marks.data()};
    in_pieces(thread, [&](std::size_t begin, std::size_t end) {
      kernels_.learn(data_, &order_[begin], end - begin, static_cast<double>(begin), state);
    });
    for (std::size_t at = 0; at < late.size(); ++at) late[at] = vectors_[at] - late[at] / blocks;
    return {Candidate{vectors_, {}}, Candidate{std::move(late), {}}};
  }

  void judge(std::array<Candidate, 2>& candidates, double to_beat,
             std::vector<InterceptSearch>& searches, int thread) {
    while (rows_.outputs == 1 && searches.size() < 2)
      searches.emplace_back(rows_.classes, weights_);
    double ranges[2][2] = {{infinity, -infinity}, {infinity, -infinity}}, errors[2] = {};
    // Both candidates see a few blocks while those are in the cache.
    const std::size_t few = 768 / data_.dense_inputs + 4;
    in_pieces(thread, [&](std::size_t begin, std::size_t last) {
      for (std::size_t end; begin < last; begin = end) {
        end = std::min(last, begin + few);
        for (const std::size_t i : {0, 1}) {
          const double* vectors = candidates[i].vectors.data();
          if (searches.empty()) {
            errors[i] += kernels_.error(data_, begin, end, vectors, weights_.data());
          } else {
            kernels_.score(data_, begin, end, vectors, searches[i].scores(), ranges[i]);
          }
        }
      }
    });
    for (const std::size_t i : {0, 1}) {
      candidates[i].cuts =
          searches.empty() ? std::vector<ScoreCut>{{0, errors[i]}}
                           : searches[i].best_cuts(ranges[i][0], ranges[i][1], to_beat, tolerance_);
      to_beat = std::min(to_beat, candidates[i].least_error());
    }
  }

  // Keeps the candidates that may yet be the first to tie the least error.
  void consider(Candidate candidate) {
    if (candidate.least_error() >= least_error_) return;
    least_error_ = candidate.least_error();
    std::erase_if(candidates_, [&](const Candidate& earlier) {
      return earlier.least_error() > least_error_ + tolerance_;
    });
    candidates_.push_back(std::move(candidate));
  }

  const PerceptronKernels& kernels_ = kernels<PerceptronKernels>();
  const ShuffledRows& rows_;
  const InputBlocks data_;
  ThreadPool& pool_;
  const double pass_time_;  // in nanoseconds
  const std::size_t piece_;
  Buffer<double> weights_;
  Buffer<double> vectors_;
  std::vector<std::uint32_t> order_;
  std::array<std::vector<InterceptSearch>, 2> searches_;  // per task
  std::vector<Candidate> candidates_;
  double least_error_ = infinity;
  double tolerance_ = 0;
};

}  // namespace

PerceptronTrainer::PerceptronTrainer(const Matrix& values, std::span<const std::int32_t> levels,
                                     std::span<const std::uint32_t> order,
                                     std::span<const std::uint32_t> class_start, ThreadPool& pool)
    : rows_(values, levels, order, class_start), inputs_(rows_, {}, pool) {}

PerceptronFit PerceptronTrainer::train(std::span<const double> weights,
                                       std::span<const std::int32_t> features, int max_iter,
                                       Key key, ThreadPool& pool) const {
  if (max_iter < 1) throw std::invalid_argument("A perceptron needs max_iter of at least 1.");
  std::optional<PerceptronInputs> subset;
  if (!features.empty() && features.size() < rows_.levels.size()) {
    subset.emplace(rows_, features, pool);
  }
  const PerceptronInputs& inputs = subset ? *subset : inputs_;
  const Candidate best = Training(rows_, inputs, weights, pool).run(max_iter, key);
  PerceptronFit fit{{}, {}, inputs_.fill()};
  for (std::size_t output = 0; output < rows_.outputs; ++output) {
    const double bias = inputs.append_coefficients(&best.vectors[output * inputs.size()], fit.coef);
    fit.intercept.push_back(bias - best.cuts.front().threshold);
  }
  return fit;
}

}  // namespace adaboost
