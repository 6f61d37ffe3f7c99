// Rows of Python values as a matrix, as far as that takes no judgement.
//
// What a value means is decided in the package's `_data`. Only three cases are settled here: a gap,
// a number in a numeric column, and a value that equals a category. A column that holds anything
// else is reported, and left to the caller.
//
// The GIL is held throughout. Values are touched only if their exact type is built into Python or
// NumPy, so none of the user's code runs.
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "bindings/convert.hpp"

namespace adaboost {

using namespace py::literals;

namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

bool is_number(PyObject* value, const py::tuple& number_types) {
  return std::any_of(number_types.begin(), number_types.end(), [&](py::handle type) {
    return type.ptr() == reinterpret_cast<PyObject*>(Py_TYPE(value));
  });
}

std::optional<double> as_double(PyObject* number) {
  // The second takes integers too, but makes a float object of each.
  const double result = PyLong_Check(number) ? PyLong_AsDouble(number) : PyFloat_AsDouble(number);
  if (result != -1 || !PyErr_Occurred()) return result;
  PyErr_Clear();  // An integer may be too large.
  return std::nullopt;
}

std::optional<double> find_code(PyObject* codes, PyObject* value) {
  PyObject* code = PyDict_GetItemWithError(codes, value);
  if (code) return as_double(code);
  if (PyErr_Occurred()) throw py::error_already_set();
  return std::nullopt;
}

std::optional<double> code_value(PyObject* value, PyObject* codes, const py::tuple& number_types) {
  if (value == Py_None) return missing;
  if (PyUnicode_CheckExact(value)) return codes == Py_None ? std::nullopt : find_code(codes, value);
  if (!is_number(value, number_types)) return std::nullopt;
  const std::optional<double> number = as_double(value);
  if (!number || codes == Py_None || std::isnan(*number)) return number;
  return find_code(codes, value);
}

// `rows` are tuples. `codes` has, per column, None if it takes numbers, or else a dict from its
// categories to their codes. Returns the matrix, and the columns of it that are still to be filled.
py::tuple code_rows(const py::tuple& rows, const py::tuple& codes, const py::tuple& number_types) {
  for (py::handle known : codes) {
    if (!known.is_none() && !PyDict_Check(known.ptr()))
      throw py::type_error("A column's codes must be a dict or None.");
  }
  const py::ssize_t columns = std::ssize(codes);
  py::array_t<double> matrix({std::ssize(rows), columns});
  double* output = matrix.mutable_data();
  std::vector<char> is_left(columns);
  for (py::handle row : rows) {
    if (!PyTuple_Check(row.ptr()) || PyTuple_GET_SIZE(row.ptr()) != columns)
      throw py::value_error("A row must be a tuple with a value for each column.");
    for (py::ssize_t column = 0; column < columns; ++column) {
      const std::optional<double> coded = code_value(
          PyTuple_GET_ITEM(row.ptr(), column), PyTuple_GET_ITEM(codes.ptr(), column), number_types);
      if (!coded) is_left[column] = true;
      *output++ = coded.value_or(missing);
    }
  }
  py::list left;
  for (py::ssize_t column = 0; column < columns; ++column) {
    if (is_left[column]) left.append(column);
  }
  return py::make_tuple(matrix, left);
}

}  // namespace

void register_records(py::module_& module) {
  module.def("code_rows", code_rows, "rows"_a, "codes"_a, "number_types"_a);
}

}  // namespace adaboost
