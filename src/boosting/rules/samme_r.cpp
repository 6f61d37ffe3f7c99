// SAMME.R (Zhu, Zou, Rosset, Hastie 2009): members vote their centred log class shares.
#include "boosting/row_weights.hpp"
#include "boosting/rule.hpp"

namespace adaboost {

namespace {

class SammeR final : public TableRule {
 public:
  explicit SammeR(const RuleSetting& setting)
      : TableRule(setting, 1,
                  std::make_unique<RowWeights>(setting.rows, coarse_floor, setting.pool)),
        shares_(rows_.class_count()),
        votes_(rows_.problem.outputs()) {}

  TrainingTarget target(Key) override {
    return {weights_->statistics(), Criterion::gini,
            [this](const LeafSums& sums, Ragged& votes) { vote(sums, votes); }};
  }

 private:
  void vote(const LeafSums& sums, Ragged& votes) {
    const double total = std::accumulate(sums.shares.begin(), sums.shares.end(), 0.0);
    std::ranges::fill(shares_, 0);
    for (std::size_t k = 0; k < sums.shares.size(); ++k)
      shares_[sums.channels[k]] = sums.shares[k] / total;
    share_votes(shares_, votes_.data());
    for (std::size_t k = 0; k < votes_.size(); ++k) add_entry(votes, k, votes_[k]);
  }

  void mistakes(std::span<const double> votes, std::span<double> wrong) const override {
    class_mistakes(votes, chance, wrong);
  }

  void exponents(std::span<const double> votes, double weight,
                 std::span<double> logs) const override {
    if (votes.size() == 1) {
      logs[0] = weight * votes[0] / 2;
      logs[1] = -logs[0];
      return;
    }
    for (std::size_t k = 0; k < votes.size(); ++k)
      logs[k] = -weight * votes[k] / (votes.size() - 1.0);
  }

  std::vector<double> shares_, votes_;
};

}  // namespace

std::unique_ptr<Rule> make_samme_r(const RuleSetting& setting) {
  return std::make_unique<SammeR>(setting);
}

}  // namespace adaboost
