#include "kernels/sweep.hpp"

#include <cstring>

#include "platform/dispatch.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace adaboost {

namespace {

// Each instruction set supplies a vector of bytes, and `decide`, which takes rows through a split.

#if defined(__AVX512F__)

using Bytes = __m512i;
constexpr double split_cost = 0.01;

template <bool general>
inline Bytes decide(Bytes state, const std::uint8_t* plane, const SweepSplit& split) {
  const auto all = [](int byte) { return _mm512_set1_epi8(static_cast<char>(byte)); };
  Bytes bytes = _mm512_loadu_si512(plane);
  if (general) bytes = _mm512_and_si512(_mm512_add_epi8(bytes, all(split.bias)), all(split.mask));
  const __mmask64 right =
      _mm512_cmplt_epu8_mask(all(split.threshold + (general ? split.bias : 0)), bytes);
  return _mm512_mask_mov_epi8(state, _mm512_mask_cmpeq_epi8_mask(right, state, all(split.left)),
                              all(split.right));
}

#elif defined(__AVX2__)

using Bytes = __m256i;
constexpr double split_cost = 0.025;

template <bool general>
inline Bytes decide(Bytes state, const std::uint8_t* plane, const SweepSplit& split) {
  const auto all = [](int byte) { return _mm256_set1_epi8(static_cast<char>(byte)); };
  Bytes bytes = _mm256_loadu_si256(reinterpret_cast<const Bytes*>(plane));
  if (general) bytes = _mm256_and_si256(_mm256_add_epi8(bytes, all(split.bias)), all(split.mask));
  // There is no unsigned comparison. Subtracting with saturation leaves 0 where a row goes left.
  const Bytes excess = _mm256_subs_epu8(bytes, all(split.threshold + (general ? split.bias : 0)));
  const Bytes here = _mm256_cmpeq_epi8(state, all(split.left));
  const Bytes stays = _mm256_cmpeq_epi8(excess, _mm256_setzero_si256());
  return _mm256_blendv_epi8(state, all(split.right), _mm256_andnot_si256(stays, here));
}

#else

struct Bytes {
  std::uint8_t lanes[sweep_unit];
};
constexpr double split_cost = 0.07;

template <bool general>
inline Bytes decide(Bytes state, const std::uint8_t* plane, const SweepSplit split) {
  const std::uint8_t threshold = split.threshold + (general ? split.bias : 0);
  const std::uint8_t jump = split.right - split.left;
  for (std::size_t lane = 0; lane < sweep_unit; ++lane) {
    const std::uint8_t byte = general ? (plane[lane] + split.bias) & split.mask : plane[lane];
    const std::uint8_t here = state.lanes[lane] == split.left ? jump : 0;
    state.lanes[lane] += byte > threshold ? here : 0;
  }
  return state;
}

#endif

template <bool general, std::size_t vectors>
void sweep_part(const std::uint8_t* planes, const SweepSplit* split, const SweepSplit* end,
                std::uint8_t* leaves) {
  Bytes states[vectors];
  for (Bytes& state : states) state = Bytes{};
  for (; split != end; ++split) {
    const std::uint8_t* plane = planes + split->plane * sweep_rows;
    for (std::size_t part = 0; part < vectors; ++part) {
      states[part] = decide<general>(states[part], plane + part * sizeof(Bytes), *split);
    }
  }
  for (std::size_t part = 0; part < vectors; ++part) {
    const Bytes state = states[part];
    std::memcpy(leaves + part * sizeof(Bytes), &state, sizeof(Bytes));
  }
}

template <bool general>
void sweep(const std::uint8_t* planes, std::size_t units, const SweepSplit* splits,
           const std::uint32_t* starts, std::size_t trees, std::uint8_t* leaves) {
  // Eight vectors hide the latency of a split, and fit the registers.
  constexpr std::size_t stretch = 8 * sizeof(Bytes);
  const std::size_t rows = units * sweep_unit;
  for (std::size_t row = 0; row < rows;) {
    const bool whole = rows - row > stretch / 4;
    const auto part = whole ? sweep_part<general, 8> : sweep_part<general, 2>;
    for (std::size_t tree = 0; tree < trees; ++tree) {
      part(planes + row, splits + starts[tree], splits + starts[tree + 1],
           leaves + tree * sweep_rows + row);
    }
    row += whole ? stretch : stretch / 4;
  }
}

}  // namespace

template <>
const SweepKernels& compiled<SweepKernels, Isa::ADABOOST_ISA>() {
  static constexpr SweepKernels table{sweep<false>, sweep<true>, split_cost};
  return table;
}

}  // namespace adaboost
