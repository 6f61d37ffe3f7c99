// The limits on a Newton step in log odds, which LogitBoost and the sums of its trees share.
#pragma once

namespace adaboost {

// The most that a leaf's step can be: the paper's bound on the working response.
constexpr double largest_step = 4;
// How far the quadratic is a guide to the loss. A step up to 1.8 is sure to lower the loss of two
// classes, and 2 is that of a pure leaf among balanced ones. A longer one overshoots a rare class.
constexpr double safe_step = 2;

}  // namespace adaboost
