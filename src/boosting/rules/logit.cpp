// LogitBoost (Friedman, Hastie, Tibshirani 2000): Newton steps on the log-likelihood.
//
// Each round fits the working response z = (y - p) / (p (1 - p)) by least squares, with weights
// p (1 - p). A response within +-4 is the mean of a mix of -4 and +4. On such mixes Gini ranks
// splits as the squared error does, so the tree needs no further statistic.
#include <cmath>

#include "boosting/rule.hpp"
#include "kernels/math.hpp"
#include "kernels/sums.hpp"

namespace adaboost {

namespace {

constexpr double largest_response = 4;
constexpr double least_variance = 1e-15;
constexpr std::size_t batch = 512;

class Logit final : public Rule {
 public:
  explicit Logit(const Setting& setting)
      : Rule(setting, Say::in_votes, 1),
        outputs_(rows_.problem.outputs()),
        given_(rows_.weights()),
        own_(rows_.own_outputs()),
        scores_(own_.size(), 0.0),
        mixes_(2 * own_.size()) {
    total_ = sum_over_rows(rows_, 3.0 * outputs_, team_,
                           [&](std::size_t begin, std::size_t end) { return weigh(begin, end); });
  }

  void begin_round() override {}

  Lesson lesson(Key) override {
    return {statistics(), Criterion::gini,
            [this](const LeafSums& sums, Ragged& votes) { vote(sums, votes); }};
  }

  double error(Answers& answers) override {
    const Row* leaf = answers.leaf_of_row(team_).data();
    return sum_over_rows(rows_, 1.0 * outputs_, team_,
                         [&](std::size_t begin, std::size_t end) {
                           if (outputs_ == 1) return error_of_two(answers, leaf, begin, end);
                           const std::size_t outputs = outputs_;
                           double wrong = 0;
                           for (std::size_t row = begin; row < end; ++row) {
                             const double *votes = &answers.votes[leaf[row] * outputs],
                                          *mix = &mixes_[2 * row * outputs];
                             for (std::size_t k = 0; k < outputs; ++k) {
                               wrong += (mix[k] + mix[outputs + k]) *
                                        ((votes[k] > chance) != own_[row * outputs + k]);
                             }
                           }
                           return wrong;
                         }) /
           total_;
  }

  double reweight(Answers& answers, double weight) override {
    const Row* leaf = answers.leaf_of_row(team_).data();
    const double before = total_;
    total_ = sum_over_rows(rows_, 3.0 * outputs_, team_, [&](std::size_t begin, std::size_t end) {
      const auto move = [=, votes = answers.votes.data(),
                         scores = scores_.data()](std::size_t outputs) {
        for (std::size_t row = begin; row < end; ++row) {
          for (std::size_t k = 0; k < outputs; ++k)
            scores[row * outputs + k] += weight * votes[leaf[row] * outputs + k];
        }
      };
      outputs_ == 1 ? move(1) : move(outputs_);
      return weigh(begin, end);
    });
    return total_ / before;
  }

  Buffer<double> row_weights() override { return statistics().row_weights(rows_); }

 private:
  Statistics statistics() const {
    Statistics result;
    result.kind = Statistics::Kind::labels;
    result.channels = 2 * outputs_;
    result.values = mixes_.data();
    result.total = total_;
    result.rows = rows_.all();
    return result;
  }

  double error_of_two(const Answers& answers, const Row* leaf, std::size_t begin,
                      std::size_t end) const {
    double wrong[2] = {};
    for (std::size_t row = begin; row < end; ++row) {
      const bool is_wrong = (answers.votes[leaf[row]] > chance) != own_[row];
      wrong[0] =
          std::exchange(wrong[1], wrong[0] + (mixes_[2 * row] + mixes_[2 * row + 1]) * is_wrong);
    }
    return wrong[0] + wrong[1];
  }

  void vote(const LeafSums& sums, Ragged& votes) const {
    const auto mean = [&](std::size_t k) {
      const double negative = sums.shares[k], positive = sums.shares[outputs_ + k];
      return positive == negative
                 ? 0
                 : largest_response * (positive - negative) / (positive + negative);
    };
    if (outputs_ == 1) return add_entry(votes, 0, mean(0) / 2);
    double centre = 0;
    for (std::size_t k = 0; k < outputs_; ++k) centre += mean(k) / outputs_;
    for (std::size_t k = 0; k < outputs_; ++k)
      add_entry(votes, k, (outputs_ - 1.0) / outputs_ * (mean(k) - centre));
  }

  // Sets one answer's mix from the probabilities that it is right and wrong, and returns its
  // weight.
  static double set_mix(double given, double right, double wrong, double& agreeing,
                        double& opposing) {
    const double weight = given * std::max(right * wrong, least_variance);
    const double response = 1 / std::max(right, 1 / largest_response);
    opposing = weight * ((largest_response - response) / (2 * largest_response));
    agreeing = weight - opposing;
    return weight;
  }

  // Sets the rows' mixes from their scores, and returns their weight.
  double weigh(std::size_t begin, std::size_t end) {
    if (outputs_ > 1) return weigh_many(begin, end);
    const std::size_t second = std::clamp<std::size_t>(rows_.class_start[1], begin, end);
    return weigh_two<0>(begin, second) + weigh_two<1>(second, end);
  }

  template <int own>
  double weigh_two(std::size_t begin, std::size_t end) {
    double total = 0, odds[batch];
    for (std::size_t first = begin; first < end; first += batch) {
      const std::size_t size = std::min(batch, end - first);
      const double *scores = &scores_[first], *given = &given_[first];
      double* mixes = &mixes_[2 * first];
      for (std::size_t i = 0; i < size; ++i) odds[i] = std::min((own ? -2 : 2) * scores[i], 100.0);
      kernels<MathKernels>().exp(odds, odds, size);
      for (std::size_t i = 0; i < size; ++i) {
        const double right = 1 / (1 + odds[i]);
        odds[i] =
            set_mix(given[i], right, odds[i] * right, mixes[2 * i + own], mixes[2 * i + 1 - own]);
      }
      total += kernels<SumKernels>().spread(odds, size).sum;
    }
    return total;
  }

  double weigh_many(std::size_t begin, std::size_t end) {
    const std::size_t outputs = outputs_;
    std::vector<double> powers(outputs), totals(outputs);
    for (std::size_t row = begin; row < end; ++row) {
      const std::span<const double> scores(&scores_[row * outputs], outputs);
      const std::size_t top = std::ranges::max_element(scores) - scores.begin();
      for (std::size_t k = 0; k < outputs; ++k) powers[k] = scores[k] - scores[top];
      kernels<MathKernels>().exp(powers.data(), powers.data(), outputs);
      // 1 - p of the top class is a sum over the others, to stay accurate near 0.
      powers[top] = 0;
      const double others = std::accumulate(powers.begin(), powers.end(), 0.0),
                   scale = 1 / (1 + others);
      powers[top] = 1;
      const std::size_t own = rows_.classes[row];
      const double given = given_[row];
      double* mix = &mixes_[2 * row * outputs];
      for (std::size_t k = 0; k < outputs; ++k) {
        const double p = powers[k] * scale;
        set_mix(given, 1 - p, p, mix[k], mix[outputs + k]);
      }
      const auto rest = [&](std::size_t k) {
        return k == top ? others * scale : 1 - powers[k] * scale;
      };
      set_mix(given, rest(top), scale, mix[top], mix[outputs + top]);
      set_mix(given, powers[own] * scale, rest(own), mix[outputs + own], mix[own]);
      for (std::size_t k = 0; k < outputs; ++k) totals[k] += mix[k] + mix[outputs + k];
    }
    return std::accumulate(totals.begin(), totals.end(), 0.0);
  }

  const std::size_t outputs_;
  const Buffer<double> given_;
  const Buffer<std::uint8_t> own_;
  Buffer<double> scores_;
  Buffer<double> mixes_;  // per row, each output's weight on -4 and then each one's on +4
  double total_;
};

}  // namespace

std::unique_ptr<Rule> make_logit(const Rule::Setting& setting) {
  return std::make_unique<Logit>(setting);
}

}  // namespace adaboost
