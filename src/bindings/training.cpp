#include "bindings/convert.hpp"

namespace adaboost {

void register_training(py::module_&) {}

}  // namespace adaboost
