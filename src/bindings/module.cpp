#include "bindings/convert.hpp"

namespace adaboost {
void register_additive(py::module_& module);
void register_platform(py::module_& module);
void register_prediction(py::module_& module);
void register_records(py::module_& module);
void register_training(py::module_& module);
}  // namespace adaboost

// By this symbol, threadpoolctl tells this library from others that are called _core.
extern "C" PYBIND11_EXPORT void adaboost_cpp_core() {}

PYBIND11_MODULE(_core, module) {
  module.doc() = "The C++ core of adaboost_cpp. Private: use the estimators.";
  adaboost::register_additive(module);
  adaboost::register_platform(module);
  adaboost::register_prediction(module);
  adaboost::register_records(module);
  adaboost::register_training(module);
}
