#include <optional>

#include "bindings/convert.hpp"
#include "model/median.hpp"
#include "model/predictor.hpp"

namespace adaboost {

using namespace py::literals;

namespace {

// Runs work(team). Short work keeps the GIL: getting it back can take longer than the work.
template <class Work>
void run(double steps, int threads, Work work) {
  std::optional<py::gil_scoped_release> released;
  if (steps > 2e4) released.emplace();
  Team team(threads, poll_signals);
  work(team);
}

// Returns an array of rows x `others`, which fill(matrix, output, team) writes.
template <class T, class Fill, class... Sizes>
py::array_t<T> predict(const Predictor& predictor, py::handle values, int threads, Fill fill,
                       Sizes... others) {
  const HeldMatrix held(values);
  py::array_t<T> result(std::vector<py::ssize_t>{static_cast<py::ssize_t>(held.matrix.rows),
                                                 static_cast<py::ssize_t>(others)...});
  T* output = result.mutable_data();
  run(static_cast<double>(held.matrix.rows) * static_cast<double>(predictor.row_work()), threads,
      [&](Team& team) { fill(held.matrix, output, team); });
  return result;
}

auto scores(const Predictor& self, py::handle values, int threads, py::ssize_t begin,
            py::ssize_t end) {
  if (end == -1) end = std::ssize(self.model().kind);
  const auto fill = [&](const Matrix& matrix, double* output, Team& team) {
    self.scores(matrix, begin, end, output, team);
  };
  return predict<double>(self, values, threads, fill, self.model().outputs);
}

auto labels(const Predictor& self, py::handle values, int threads, double cut) {
  const auto fill = [&](const Matrix& matrix, std::int32_t* output, Team& team) {
    self.labels(matrix, cut, output, team);
  };
  return predict<std::int32_t>(self, values, threads, fill);
}

auto votes(const Predictor& self, py::handle values, int threads) {
  return predict<double>(self, values, threads, std::bind_front(&Predictor::votes, &self),
                         self.model().kind.size());
}

auto medians(const Predictor& self, py::handle values, int threads) {
  return predict<double>(self, values, threads, std::bind_front(&Predictor::medians, &self));
}

auto leaves(const Predictor& self, py::handle values, int threads) {
  return predict<std::int32_t>(self, values, threads, std::bind_front(&Predictor::leaves, &self),
                               self.model().trees.start.size() - 1);
}

py::tuple shapley(const Predictor& self, py::handle values, int threads) {
  const Model& model = self.model();
  py::array_t<double> base(model.outputs);
  const auto fill = [&, base = base.mutable_data()](const Matrix& matrix, double* output,
                                                    Team& team) {
    self.shapley(matrix, output, base, team);
  };
  return py::make_tuple(
      predict<double>(self, values, threads, fill, model.levels.size(), model.outputs), base);
}

py::array_t<double> medians_of_votes(const py::array_t<double>& votes,
                                     const Array<double>& weights) {
  const HeldMatrix held(votes);
  const Matrix& matrix = held.matrix;
  if (weights.size() == 0 || matrix.columns != static_cast<std::size_t>(weights.size())) {
    throw py::value_error("A median needs at least one member, and a weight for each.");
  }
  py::array_t<double> result(matrix.rows);
  double* output = result.mutable_data();
  const Votes view{votes.data(), matrix.rows, matrix.row_stride, matrix.column_stride};
  const std::span<const double> weight(weights.data(), matrix.columns);
  run(static_cast<double>(votes.size()), 1,
      [&](Team& team) { weighted_medians(view, weight, output, team); });
  return result;
}

}  // namespace

void register_prediction(py::module_& module) {
  py::class_<Predictor>(module, "Predictor")
      .def(py::init([](py::handle model) {
             return std::make_unique<Predictor>(model_from_python(model));
           }),
           "model"_a)
      .def("scores", scores, "values"_a, "threads"_a, "begin"_a = 0, "end"_a = -1)
      .def("labels", labels, "values"_a, "threads"_a, "cut"_a)
      .def("votes", votes, "values"_a, "threads"_a)
      .def("medians", medians, "values"_a, "threads"_a)
      .def("leaves", leaves, "values"_a, "threads"_a)
      .def("shapley", shapley, "values"_a, "threads"_a);
  module.def("weighted_medians", medians_of_votes, "votes"_a, "weights"_a);
}

}  // namespace adaboost
