#include "bindings/training_input.hpp"

#include <pybind11/stl.h>

#include <cmath>
#include <cstring>
#include <map>
#include <string>

namespace adaboost {

namespace {

template <class T>
T field(py::handle owner, const char* name) {
  return attribute(owner, name).cast<T>();
}

// None is 0.
std::size_t limit(py::handle owner, const char* name) {
  return field<std::optional<std::size_t>>(owner, name).value_or(0);
}

// None is no signs.
std::vector<std::int8_t> monotonic_signs(py::handle owner) {
  using Signs = std::vector<std::int8_t>;
  return field<std::optional<Signs>>(owner, "monotonic").value_or(Signs{});
}

// The enumerator at the place of the field's text among `names`.
template <class Enum>
Enum choice(py::handle owner, const char* name, std::initializer_list<std::string_view> names) {
  const auto text = field<std::string>(owner, name);
  const auto found = std::ranges::find(names, text);
  if (found == names.end()) throw py::value_error("Unknown " + std::string(name) + ": " + text);
  return static_cast<Enum>(found - names.begin());
}

class BoundMember final : public PythonMember {
 public:
  explicit BoundMember(py::object member) : member(std::move(member)) {}

  ~BoundMember() override {
    const WithGil gil;
    unless_exiting([&] { member.release().dec_ref(); });  // which may run its __del__
  }

  Outputs outputs(const Problem& problem) const override {
    const WithGil gil;
    const py::array given =
        call(member.attr("outputs"), py::handle(static_cast<PyObject*>(problem.table)));
    const bool regression = problem.is_regression();
    const std::size_t width = given.ndim() == 2 && !regression ? problem.class_count : 1;
    if (static_cast<std::size_t>(given.size()) != problem.values.rows * width) {
      throw py::value_error("A weak learner must give one answer for each row.");
    }
    Outputs outputs;
    if (regression || given.ndim() == 2) {
      const auto values = as_array<double>(given);
      outputs.values.assign(values.data(), values.data() + values.size());
    } else {
      const auto classes = as_array<std::int32_t>(given);
      outputs.classes.assign(classes.data(), classes.data() + classes.size());
    }
    if (!std::ranges::all_of(outputs.classes,
                             [&](std::size_t k) { return k < problem.class_count; }) ||
        !std::ranges::all_of(outputs.values, [](double value) { return std::isfinite(value); })) {
      throw py::value_error(
          "A weak learner gave an answer that is not a class or a finite number.");
    }
    return outputs;
  }

  py::object member;
};

TreeOptions tree_options(py::handle source) {
  TreeOptions options;
  options.has_criterion = field<std::string>(source, "criterion") != "auto";
  if (options.has_criterion)
    options.criterion = choice<Criterion>(source, "criterion", {"gini", "entropy", "error"});
  options.max_depth = limit(source, "max_depth");
  options.max_leaf_nodes = limit(source, "max_leaf_nodes");
  options.min_samples_split = field<std::int64_t>(source, "min_samples_split");
  options.min_samples_leaf = field<std::int64_t>(source, "min_samples_leaf");
  options.min_weight_fraction_leaf = field<double>(source, "min_weight_fraction_leaf");
  options.min_impurity_decrease = field<double>(source, "min_impurity_decrease");
  options.max_features = limit(source, "max_features");
  options.feature_share = field<double>(source, "feature_share");
  options.random_cuts = field<bool>(source, "random_cuts");
  options.n_steps = limit(source, "n_steps");
  options.monotonic = monotonic_signs(source);
  if (const py::object weights = source.attr("class_weight"); !weights.is_none()) {
    options.class_weight = weights.cast<std::vector<double>>();
  }
  return options;
}

PythonOptions python_options(py::handle source) {
  const auto train = [source](Buffer<double> weights, Key key,
                              std::span<const std::int32_t> features) {
    const WithGil gil;
    py::object allowed = py::none();
    if (!features.empty()) allowed = to_array(std::vector(features.begin(), features.end()));
    return std::make_shared<BoundMember>(
        call(source.attr("train"), to_array(std::move(weights)), key, allowed));
  };
  return {field<bool>(source, "resample"), field<bool>(source, "randomised"), train};
}

}  // namespace

HeldProblem::HeldProblem(py::handle source, py::handle shard)
    : table_(source.attr("table")), values_(table_.attr("values")) {
  const auto hold = [&]<class T>(const py::object& given, std::span<const T>& view) {
    const Array<T> array = as_array<T>(given);
    arrays_.push_back(array);
    view = {array.data(), static_cast<std::size_t>(array.size())};
  };
  problem.values = values_.matrix;
  problem.table = table_.ptr();
  problem.class_count = field<std::size_t>(source, "n_classes");
  hold(table_.attr("levels"), problem.levels);
  hold(source.attr("weights"), problem.weights);
  const py::array target = source.attr("target");
  if (problem.class_count == 0) {
    problem.task = Problem::Task::targets;
    hold(target, problem.targets);
  } else if (target.ndim() == 2) {
    problem.task = Problem::Task::labels;
    hold(target, problem.labels);
  } else {
    hold(target, problem.classes);
  }
  problem.check();
  if (!shard.is_none()) problem.communicator = communicator_from_python(shard, problem.values.rows);
}

std::vector<LearnerOptions> learners_from_python(const py::sequence& learners) {
  const py::module_ backend = py::module_::import("adaboost_cpp._engine.backend");
  std::vector<LearnerOptions> result;
  for (const py::handle learner : learners) {
    if (py::isinstance(learner, backend.attr("TreeOptions"))) {
      result.emplace_back(tree_options(learner));
    } else if (py::isinstance(learner, backend.attr("PerceptronOptions"))) {
      result.emplace_back(PerceptronOptions{field<int>(learner, "max_iter")});
    } else {
      result.emplace_back(python_options(learner));
    }
  }
  return result;
}

BoostOptions boost_options_from_python(py::handle options) {
  return {
      find_algorithm(field<std::string>(options, "algorithm")),
      field<double>(options, "learning_rate"),
      choice<BoostOptions::Loss>(options, "loss",
                                 {"linear", "square", "exponential", "log_loss", "squared_error",
                                  "absolute_error", "quantile", "poisson", "gamma"}),
      field<double>(options, "subsample"),
      field<bool>(options, "undersample"),
      field<std::optional<double>>(options, "target_train_error"),
      field<std::optional<std::size_t>>(options, "patience"),
      field<bool>(options, "calibrated"),
      field<double>(options, "quantile"),
      field<double>(options, "l2"),
      field<double>(options, "tolerance"),
      monotonic_signs(options)};
}

BagOptions bag_options_from_python(py::handle options) {
  return {limit(options, "n_rows"),        field<bool>(options, "bootstrap"),
          limit(options, "n_features"),    field<bool>(options, "bootstrap_features"),
          field<bool>(options, "balance"), field<bool>(options, "hard")};
}

RunOptions run_options_from_python(py::handle run) {
  RunOptions options{field<std::size_t>(run, "n_estimators"),
                     limit(run, "max_bins"),
                     field<Key>(run, "seed"),
                     {},
                     {}};
  options.is_refusal = [](const std::exception& error) {
    const WithGil gil;
    const auto* raised = dynamic_cast<const py::error_already_set*>(&error);
    return raised && raised->matches(PyExc_ValueError);
  };
  if (!run.attr("metric").is_none()) {
    options.metric = [run](Buffer<double> scores, py::ssize_t outputs) {
      const WithGil gil;
      const py::ssize_t rows = std::ssize(scores) / outputs;
      const py::object loss =
          call(run.attr("metric"), to_array(std::move(scores), {rows, outputs}));
      return call(py::handle(reinterpret_cast<PyObject*>(&PyFloat_Type)), loss).cast<double>();
    };
  }
  if (run.attr("progress").is_none()) return options;
  options.progress = [run](std::size_t members) {
    const WithGil gil;
    call(run.attr("progress"), members);
  };
  return options;
}

Communicator communicator_from_python(py::handle shard, std::size_t rows) {
  Communicator::Shard own{.rank = field<std::size_t>(shard, "rank"),
                          .workers = field<std::size_t>(shard, "count"),
                          .partitions = {},
                          .partition_count = field<std::size_t>(shard, "partition_count")};
  for (const auto& [place, size] : field<std::map<std::size_t, std::size_t>>(shard, "partitions")) {
    own.partitions.push_back({place, size});
  }
  const auto exchange = [shard](std::span<std::int64_t> values) {
    const WithGil gil;
    const py::bytes sent(reinterpret_cast<const char*>(values.data()), values.size_bytes());
    const py::bytes received = call(shard.attr("exchange"), sent);
    const std::string_view sums = received;
    if (sums.size() != values.size_bytes()) throw py::value_error("The sums have another length.");
    std::memcpy(values.data(), sums.data(), sums.size());
  };
  return Communicator(std::move(own), rows, exchange);
}

Members members_from_python(py::handle model) {
  Members members;
  if (model.is_none()) return members;
  members.model = model_from_python(model);
  for (const py::handle member : model.attr("python_members")) {
    members.python_members.push_back(
        std::make_shared<BoundMember>(py::reinterpret_borrow<py::object>(member)));
  }
  return members;
}

py::object members_to_python(Members members) {
  py::list python_members;
  for (const auto& member : members.python_members)
    python_members.append(static_cast<BoundMember&>(*member).member);
  return model_to_python(std::move(members.model), py::tuple(python_members));
}

}  // namespace adaboost
