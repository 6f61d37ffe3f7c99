#include "kernels/training/routing.hpp"

#include <cstring>

#include "platform/dispatch.hpp"
#include "platform/loops.hpp"

namespace adaboost {

namespace {

void code(const double* values, std::size_t count, double centre, Code* codes) {
  for (std::size_t i = 0; i < count; ++i) {
    const float offset = static_cast<float>(values[i] - centre) + 0.0F;  // which turns -0 into 0
    std::uint32_t bits;
    std::memcpy(&bits, &offset, sizeof bits);
    const std::uint32_t ordered = bits >> 31 ? ~bits : bits | 0x80000000;
    codes[i] = static_cast<Code>(offset == offset ? ordered >> 16 : 0);
  }
}

bool split(const Code* codes, std::size_t count, CodeSplit given, Code* places) {
  const auto [from, to, low, high] = given;
  const auto span = static_cast<Code>(high - low);
  Code least = 1;  // becomes 0 if a row has both the node's place and the code `high`
  INDEPENDENT
  for (std::size_t i = 0; i < count; ++i) {
    const Code place = places[i], differences = (place ^ from) | (codes[i] ^ high);
    least = differences < least ? differences : least;
    places[i] = ((place == from) & (static_cast<Code>(codes[i] - low) > span)) ? to : place;
  }
  return least == 0;
}

}  // namespace

template <>
const RoutingKernels& compiled<RoutingKernels, Isa::ADABOOST_ISA>() {
  static constexpr RoutingKernels table{code, split};
  return table;
}

}  // namespace adaboost
