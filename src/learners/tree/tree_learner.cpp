#include "learners/tree/tree_learner.hpp"

#include <cmath>
#include <numeric>

#include "learners/tree/tree_writer.hpp"

namespace adaboost {

namespace {

// Each node pays for every bin, and for the rows of the few that it opens, so the two costs balance
// at a multiple of the root of the rows. The multiple is lower where a histogram would leave the
// cache, and for trees, whose splits stand out more. Each figure is the best of a sweep.
std::size_t exact_bins(const TrainingRows& rows, const TreeOptions& options,
                       const Workload& workload) {
  const bool is_stump = options.max_depth == 1;
  const double root = std::sqrt(static_cast<double>(rows.size()));

  const double cached =
      (is_stump ? 300e3 : 100e3) / rows.problem.values.columns / workload.channels;
  // Many classes have looser bounds than two. Many labels do not, and their bins are costly.
  const double many = workload.channels <= 3 ? 1 : workload.by_label ? 0.25 : 1.8;
  const double least = (is_stump ? 2.5 : 1.3) * many;
  const double bins = std::clamp(cached, least * root, (is_stump ? 7 : 3.5) * root);
  return static_cast<std::size_t>(std::clamp(bins, 32.0, 8000.0));
}

}  // namespace

TreeData::TreeData(const TrainingRows& rows, Binning binning, bool for_histograms, int threads,
                   ThreadPool& pool)
    : data(rows, binning, for_histograms, threads, pool),
      sorted(data),
      all_features(data.features.size()),
      has_many_levels(std::ranges::max(rows.problem.levels) > many_levels),
      needs_bounds(std::ranges::any_of(data.features, &Feature::has_mixed) ||
                   std::ranges::any_of(data.blocks, &Block::is_sparse)) {
  std::iota(all_features.begin(), all_features.end(), 0);
}

std::shared_ptr<TreeData> prepare_for_trees(const TrainingRows& rows, const TreeOptions& options,
                                            const Workload& workload,
                                            std::vector<std::shared_ptr<TreeData>>& prepared,
                                            ThreadPool& pool) {
  if (std::max(options.n_steps, workload.max_bins) > 65000) {
    throw std::invalid_argument("A feature can have at most 65,000 bins or steps.");
  }
  if (!options.class_weight.empty() && options.class_weight.size() != rows.problem.class_count) {
    throw std::invalid_argument("Each class needs a weight.");
  }
  Binning binning{Binning::Kind::exact, exact_bins(rows, options, workload)};
  if (workload.max_bins > 0) binning = {Binning::Kind::quantiles, workload.max_bins};
  if (options.n_steps > 0) binning = {Binning::Kind::grid, options.n_steps};
  const std::size_t features = rows.problem.values.columns;
  const bool for_histograms = uses_histograms(options, features, features);
  if (rows.problem.communicator.several() &&
      (!for_histograms || binning.kind != Binning::Kind::quantiles)) {
    throw std::invalid_argument("Shards need max_bins, and trees that look at every feature.");
  }
  for (const auto& one : prepared) {
    const Binning& other = one->data.binning;
    const bool suits = other.kind == binning.kind &&
                       (other.kind == Binning::Kind::exact || other.size == binning.size);
    if (suits && one->data.for_histograms == for_histograms) return one;
  }
  const int threads = for_histograms && workload.shares_pool ? pool.size() : 1;
  return prepared.emplace_back(
      std::make_shared<TreeData>(rows, binning, for_histograms, threads, pool));
}

void TreeLearner::train(const TrainingTarget& target, Key key, ThreadPool& pool) {
  Statistics statistics = target.statistics;
  factors_.clear();
  for (std::size_t k = 0; statistics.by_class() && k < options_.class_weight.size(); ++k) {
    factors_.push_back(statistics.factor(k) * options_.class_weight[k]);
  }
  if (!factors_.empty()) statistics.factors = factors_;
  if (statistics.of_gradients() && data_->needs_bounds) statistics.channels += statistics.outputs;
  const bool chooses_criterion = options_.has_criterion && !statistics.of_gradients();
  // A drawn row varies as one, however many it stands for.
  std::span<const double> copies;
  if (data_->has_many_levels && !target.counts) copies = data_->data.rows.copies().of_row;
  context_.emplace(TreeContext{data_->data, data_->sorted, options_, statistics,
                               chooses_criterion ? options_.criterion : target.criterion,
                               target.features.empty() ? data_->all_features : target.features,
                               data_->has_many_levels, copies});
  root_ = &grower_.grow(*context_, key, pool);
  member.clear();
  write_tree(*context_, *root_, target.vote, member.model.trees, leaves_);
  member.enter(tree_member, source_);
}

void TreeLearner::answer(LeafAssignment& assignment, ThreadPool& pool) {
  grower_.route(*root_, assignment.of_tree(member.model.trees), pool);
  if (!factors_.empty()) return;
  const std::size_t channels = context_->statistics.channels;
  assignment.sums.assign(leaves_.size() * channels, 0);
  for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    const NodeSums& measure = leaves_[leaf]->measure;
    for (std::size_t k = 0; k < measure.channels; ++k) {
      assignment.sums[leaf * channels + measure.source[k]] =
          measure.sums[k] / context_->root_weight;
    }
  }
}

}  // namespace adaboost
