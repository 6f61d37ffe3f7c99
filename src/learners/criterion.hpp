// The impurities by which a tree can judge a split of classes or labels.
#pragma once

namespace adaboost {

enum class Criterion {
  gini,
  entropy,
  error,  // the weight outside each side's heaviest class
  z,      // Schapire and Singer's Z: twice the root of the product of a label's two weights
};

}  // namespace adaboost
