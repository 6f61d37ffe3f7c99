// A node's random order of the features, drawn only as far as it is needed.
#pragma once

#include "learners/tree/node.hpp"

namespace adaboost {

class FeatureOrder {
 public:
  void begin_tree(const TreeContext& context) {
    features_.assign(context.features.begin(), context.features.end());
    partners_.clear();
    shuffled_ = context.options.max_features > 0;
  }

  void begin_node(const Node& node) {
    for (; !partners_.empty(); partners_.pop_back()) {
      std::swap(features_[partners_.size() - 1], features_[partners_.back()]);
    }
    key_ = derive(node.key, 2);
  }

  // Ranks must be asked for in turn, from 0.
  std::size_t feature(std::uint32_t rank) {
    if (shuffled_) {
      partners_.push_back(
          shuffle_partner(key_, rank, static_cast<std::uint32_t>(features_.size())));
      std::swap(features_[rank], features_[partners_.back()]);
    }
    return features_[rank];
  }

 private:
  std::vector<std::int32_t> features_;
  std::vector<std::uint32_t> partners_;
  bool shuffled_ = false;
  Key key_ = 0;
};

}  // namespace adaboost
