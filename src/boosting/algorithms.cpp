#include "boosting/algorithms.hpp"

#include <stdexcept>
#include <string>

#include "boosting/rule.hpp"

namespace adaboost {

// Each is defined in a file of rules/.
using RuleFactory = std::unique_ptr<Rule>(const RuleSetting&);
RuleFactory make_samme, make_m1, make_samme_r, make_mh, make_gentle, make_m2, make_mr, make_logit,
    make_newton, make_r2;

std::span<const Algorithm> all_algorithms() {
  using enum Problem::Task;
  using enum Aggregation;
  using enum Voting;
  // Never destroyed, since a daemon thread may still be training while the process exits.
  // clang-format off
  static const auto& table = *new std::vector<Algorithm>{
      {.name = "samme", .tasks = {classes}, .aggregation = sum,
       .voting = discrete, .channels = class_channels, .draws_rows = false,
       .only_ranks = false, .minimises_loss = false, .is_distributable = true, .make = make_samme},
      {.name = "m1", .tasks = {classes}, .aggregation = sum,
       .voting = discrete, .channels = class_channels, .draws_rows = false,
       .only_ranks = false, .minimises_loss = false, .is_distributable = true, .make = make_m1},
      {.name = "samme.r", .tasks = {classes}, .aggregation = sum,
       .voting = confidence_rated, .channels = class_channels, .draws_rows = false,
       .only_ranks = false, .minimises_loss = false, .is_distributable = true, .make = make_samme_r},
      {.name = "mh", .tasks = {classes, labels}, .aggregation = sum,
       .voting = confidence_rated, .channels = label_channels, .draws_rows = false,
       .only_ranks = false, .minimises_loss = false, .is_distributable = true, .make = make_mh},
      {.name = "gentle", .tasks = {classes}, .aggregation = sum,
       .voting = confidence_rated, .channels = label_channels, .draws_rows = false,
       .only_ranks = false, .minimises_loss = false, .is_distributable = true, .make = make_gentle},
      {.name = "m2", .tasks = {classes}, .aggregation = sum,
       .voting = discrete, .channels = label_channels, .draws_rows = false,
       .only_ranks = false, .minimises_loss = false, .is_distributable = true, .make = make_m2},
      {.name = "mr", .tasks = {classes, labels}, .aggregation = sum,
       .voting = discrete, .channels = label_channels, .draws_rows = false,
       .only_ranks = true, .minimises_loss = false, .is_distributable = true, .make = make_mr},
      {.name = "logit", .tasks = {classes}, .aggregation = sum,
       .voting = confidence_rated, .channels = gradient_channels, .draws_rows = false,
       .only_ranks = false, .minimises_loss = false, .is_distributable = true, .make = make_logit},
      {.name = "newton", .tasks = {classes, targets}, .aggregation = sum,
       .voting = confidence_rated, .channels = gradient_channels, .draws_rows = false,
       .only_ranks = false, .minimises_loss = true, .is_distributable = true, .make = make_newton},
      {.name = "r2", .tasks = {targets}, .aggregation = weighted_median,
       .voting = discrete, .channels = target_channels, .draws_rows = true,
       .only_ranks = false, .minimises_loss = false, .is_distributable = false, .make = make_r2},
  };
  // clang-format on
  return table;
}

const Algorithm& find_algorithm(std::string_view name) {
  for (const Algorithm& algorithm : all_algorithms()) {
    if (algorithm.name == name) return algorithm;
  }
  throw std::invalid_argument("Unknown algorithm: " + std::string(name));
}

}  // namespace adaboost
