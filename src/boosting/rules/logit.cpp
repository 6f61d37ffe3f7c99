// LogitBoost (Friedman, Hastie, Tibshirani 2000): Newton steps on the log-likelihood.
//
// Each round fits the working response z = (y - p) / (p (1 - p)) by least squares, with weights
// p (1 - p). A response within +-4 is the mean of a mix of -4 and +4. On such mixes Gini ranks
// splits as the squared error does, so the tree needs no further statistic.

#include "kernels/logit.hpp"

#include "boosting/rule.hpp"
#include "kernels/sums.hpp"

namespace adaboost {

namespace {

class Logit final : public Rule {
 public:
  explicit Logit(const Setting& setting)
      : Rule(setting, Say::in_votes, 1),
        outputs_(rows_.problem.outputs()),
        given_(rows_.weights()),
        scores_(rows_.size() * outputs_, 0.0),
        mixes_(2 * scores_.size()),
        total_(over_classes([this](auto... rows) { return weigh(rows...); })) {}

  void begin_round() override {}

  Lesson lesson(Key) override {
    return {statistics(), Criterion::gini,
            [this](const LeafSums& sums, Ragged& votes) { vote(sums, votes); }};
  }

  double error(Answers& answers) override {
    const Row* leaf = answers.leaf_of_row(team_).data();
    const auto wrong_weight = [&](std::size_t own, std::size_t begin, std::size_t end,
                                  double* wrong) {
      each_answer(begin, end,
                  [&, votes = answers.votes.data(), mixes = mixes_.data()](
                      std::size_t row, std::size_t k, std::size_t outputs) {
                    const double* mix = mixes + 2 * row * outputs + k;
                    const bool is_wrong =
                        (votes[leaf[row] * outputs + k] > chance) != (own == k + (outputs == 1));
                    wrong[(row - begin) * outputs + k] = (mix[0] + mix[outputs]) * is_wrong;
                  });
    };
    return over_classes(wrong_weight) / total_;
  }

  double reweight(Answers& answers, double weight) override {
    const Row* leaf = answers.leaf_of_row(team_).data();
    const auto move = [&](std::size_t own, std::size_t begin, std::size_t end, double* weights) {
      each_answer(begin, end,
                  [=, votes = answers.votes.data(), scores = scores_.data()](
                      std::size_t row, std::size_t k, std::size_t outputs) {
                    scores[row * outputs + k] += weight * votes[leaf[row] * outputs + k];
                  });
      weigh(own, begin, end, weights);
    };
    const double before = std::exchange(total_, over_classes(move));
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

  void weigh(std::size_t own, std::size_t begin, std::size_t end, double* weights) {
    kernels<LogitKernels>().set_mixes({end - begin, outputs_, own, &given_[begin],
                                       &scores_[begin * outputs_], &mixes_[2 * begin * outputs_],
                                       weights});
  }

  // Calls action(row, output, outputs), with a loop of its own for a single output.
  template <class Action>
  void each_answer(std::size_t begin, std::size_t end, Action action) const {
    const std::size_t outputs = outputs_;
    for (std::size_t row = begin; outputs == 1 && row < end; ++row) action(row, 0, 1);
    for (std::size_t row = begin; outputs > 1 && row < end; ++row) {
      for (std::size_t k = 0; k < outputs; ++k) action(row, k, outputs);
    }
  }

  // Calls task(class, begin, end, terms) on batches of rows of one class, and adds up the terms
  // that it writes, one per row and output.
  template <class Task>
  double over_classes(Task task) {
    const std::size_t batch = 512 / outputs_ + 1;
    return sum_over_rows(rows_, 2.0 * outputs_, team_, [&](std::size_t begin, std::size_t end) {
      Buffer<double> terms(batch * outputs_);
      double sum = 0;
      for (std::size_t last; begin < end; begin = last) {
        const std::size_t own = rows_.class_of(static_cast<Row>(begin));
        last = std::min<std::size_t>({begin + batch, end, rows_.class_start[own + 1]});
        task(own, begin, last, terms.data());
        sum += kernels<SumKernels>().spread(terms.data(), (last - begin) * outputs_).sum;
      }
      return sum;
    });
  }

  const std::size_t outputs_;
  const Buffer<double> given_;

  Buffer<double> scores_;
  Buffer<double> mixes_;
  double total_;
};

}  // namespace

std::unique_ptr<Rule> make_logit(const Rule::Setting& setting) {
  return std::make_unique<Logit>(setting);
}

}  // namespace adaboost
