// A minimum and a maximum that vectorise. They have no linkage, so that kernels may include this.
#pragma once

namespace adaboost {
namespace {

inline double lesser(double a, double b) { return a < b ? a : b; }
inline double greater(double a, double b) { return a > b ? a : b; }

}  // namespace
}  // namespace adaboost
