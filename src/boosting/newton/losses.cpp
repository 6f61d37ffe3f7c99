#include "boosting/newton/losses.hpp"

#include "platform/require.hpp"

namespace adaboost {

// Each is defined in a file of rules/.
using RuleFactory = std::unique_ptr<Rule>(const RuleSetting&);
RuleFactory make_log_loss, make_squared_error, make_absolute_error, make_quantile, make_poisson,
    make_gamma;

namespace {

using enum BoostOptions::Loss;
using enum NewtonLoss::Domain;

constexpr NewtonLoss table[] = {
    {log_loss, classes, make_log_loss, nullptr},
    {squared_error, numbers, make_squared_error, &RegressionKernels::squared_error},
    {absolute_error, numbers, make_absolute_error, &RegressionKernels::absolute_error},
    {quantile, numbers, make_quantile, &RegressionKernels::pinball},
    {poisson, not_negative, make_poisson, &RegressionKernels::poisson_deviance},
    {BoostOptions::Loss::gamma, positive, make_gamma, &RegressionKernels::gamma_deviance}};

}  // namespace

const NewtonLoss& find_loss(const BoostOptions& options, const TrainingRows& rows) {
  const Problem& problem = rows.problem;
  const NewtonLoss* found = std::ranges::find(table, options.loss, &NewtonLoss::loss);
  require(found != std::end(table) && (found->domain != classes) == problem.is_regression(),
          "Newton boosting needs the loss log_loss for classes, and squared_error, "
          "absolute_error, quantile, poisson or gamma for numbers.");
  require(options.l2 >= 0 && options.l2 < HUGE_VAL, "l2 must be finite and not negative.");
  require(options.loss != quantile || (options.quantile > 0 && options.quantile < 1),
          "The quantile must lie strictly between 0 and 1.");
  if (!found->has_log_link()) return *found;
  double least = HUGE_VAL;
  for (const Row row : rows.order) least = std::min(least, problem.targets[row]);
  problem.communicator.least({&least, 1});
  require(found->domain != positive || least > 0, "The gamma loss needs targets above 0.");
  require(least >= 0, "The Poisson loss needs targets that are not negative.");
  return *found;
}

std::unique_ptr<Rule> make_newton(const RuleSetting& setting) {
  return find_loss(setting.options, setting.rows).make(setting);
}

}  // namespace adaboost
