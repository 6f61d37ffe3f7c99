#include "boosting/rules/mh.hpp"

#include "boosting/label_weights.hpp"
#include "boosting/row_weights.hpp"
#include "kernels/common/elementary.hpp"

namespace adaboost {

namespace {

// Half of a row's weight is on its own class. Labels share it evenly.
std::unique_ptr<Weights> initial_weights(const TrainingRows& rows, ThreadPool& pool) {
  if (rows.problem.is_binary()) return std::make_unique<RowWeights>(rows, fine_floor, pool);
  const bool of_labels = rows.problem.task == Problem::Task::labels;
  const LabelWeights::Shares shares{1, of_labels ? 1 : 1 / (rows.class_count() - 1.0)};
  return std::make_unique<LabelWeights>(
      rows, [=](std::size_t) { return shares; }, fine_floor, pool);
}

class Real final : public MH {
 public:
  explicit Real(const RuleSetting& setting)
      : MH(setting, Criterion::z),
        epsilon_(rows_.copies().weight / rows_.copies().total_weight / rows_.problem.outputs()) {}

 private:
  double vote(double negative, double positive) const override {
    return 0.5 * log_of((positive + epsilon_) / (negative + epsilon_));
  }

  double epsilon_;  // about the weight of one row on one label
};

}  // namespace

MH::MH(const RuleSetting& setting, Criterion criterion)
    : TableRule(setting, 1, initial_weights(setting.rows, setting.pool)), criterion_(criterion) {}

TrainingTarget MH::target(Key) {
  return {weights_->statistics(), criterion_, [this](const LeafSums& sums, Ragged& votes) {
            for (std::size_t label = 0, labels = weights_->channels / 2; label < labels; ++label) {
              add_entry(votes, label, vote(sums.of(label), sums.of(labels + label)));
            }
          }};
}

void MH::mistakes(std::span<const double> votes, std::span<double> wrong) const {
  label_mistakes(votes, chance, wrong);
}

void MH::exponents(std::span<const double> votes, double weight, std::span<double> logs) const {
  for (std::size_t label = 0; label < votes.size(); ++label) {
    logs[label] = weight * votes[label];
    logs[votes.size() + label] = -logs[label];
  }
}

std::unique_ptr<Rule> make_mh(const RuleSetting& setting) {
  return std::make_unique<Real>(setting);
}

}  // namespace adaboost
