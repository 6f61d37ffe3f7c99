// The table of boosting algorithms. All that the loop needs to know of one, besides its rule, is in
// its row: no other code tests for an algorithm by name.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "learners/channels.hpp"

namespace adaboost {

class Rule;
struct RuleSetting;

// How the members' votes become a prediction.
enum class Aggregation {
  sum,  // onto the intercept
  weighted_median,
};

enum class Voting {
  discrete,          // a member's weight comes from its error
  confidence_rated,  // the votes carry the confidence, and the weight is the learning rate
};

// No field has a default, so the compiler warns of a row that leaves one out.
struct Algorithm {
  std::string_view name;
  std::vector<Problem::Task> tasks;  // the kinds of target that it learns
  Aggregation aggregation;
  Voting voting;
  Channels (*channels)(const Problem&);  // of the rule's training targets
  // The rule draws each round's rows at random, so a useless round is worth another attempt.
  bool draws_rows;
  // The scores order a row's labels, but 0 does not part its own labels from the others.
  bool only_ranks;
  // The scores minimise the options' loss as they are, so they are validated by that loss and
  // need no scale. The intercept alone is a model.
  bool minimises_loss;
  // The rule passes every quantity that describes all rows through the communicator.
  bool is_distributable;
  std::unique_ptr<Rule> (*make)(const RuleSetting&);
};

std::span<const Algorithm> all_algorithms();
// Throws std::invalid_argument if there is none of that name.
const Algorithm& find_algorithm(std::string_view name);

}  // namespace adaboost
