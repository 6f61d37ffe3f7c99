#include "kernels/prediction/tree_lanes.hpp"

#include "platform/dispatch.hpp"

#ifdef __AVX512F__
#include <immintrin.h>
#endif

namespace adaboost {

namespace {

#ifdef __AVX512F__

// For this many levels, reading all of a level's nodes and blending them is faster than a gather.
constexpr int blended_levels = 4;

// Of 2^levels neighbouring nodes, the one that each tree reaches by the next `turns`.
template <int levels>
inline __m512i reached_node(const std::uint32_t* nodes, const __mmask16* turns) {
  if constexpr (levels == 0) {
    return _mm512_load_si512(nodes);
  } else {
    return _mm512_mask_blend_epi32(
        *turns, reached_node<levels - 1>(nodes, turns + 1),
        reached_node<levels - 1>(nodes + (lane_trees << (levels - 1)), turns + 1));
  }
}

// One group on its way down.
struct Group {
  __m512i at;  // per tree: its node
  __mmask16 tied;

  // Returns the trees that turn right.
  __mmask16 step(__m512i node, LaneKeys keys) {
    const auto look_up = [&](const std::uint32_t* page) {
      return _mm512_permutex2var_epi32(_mm512_loadu_si512(page), node,
                                       _mm512_loadu_si512(page + 16));
    };
    __m512i key = look_up(keys.keys);
    const __m512i index =
        _mm512_and_si512(node, _mm512_set1_epi32(static_cast<int>(keys.index_mask)));
    for (std::size_t first = lane_key_page; first < keys.pages * lane_key_page;
         first += lane_key_page) {
      const __mmask16 reaches_page =
          _mm512_cmpge_epu32_mask(index, _mm512_set1_epi32(static_cast<int>(first)));
      key = _mm512_mask_blend_epi32(reaches_page, key, look_up(keys.keys + first));
    }
    tied |= _mm512_cmplt_epu32_mask(_mm512_xor_si512(key, node), _mm512_set1_epi32(most_lane_keys));
    const __mmask16 right = _mm512_cmpgt_epu32_mask(key, node);
    const __m512i left = _mm512_add_epi32(at, at);
    at = _mm512_mask_add_epi32(left, right, left, _mm512_set1_epi32(1));
    return right;
  }

  // Where each tree's node lies among those of the group.
  __m512i places() const {
    return _mm512_add_epi32(
        _mm512_maskz_slli_epi32(0xFFFF, at, 4),
        _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
  }
};

template <int scale>
inline __m512i gather(const void* base, __m512i places) {
  return _mm512_mask_i32gather_epi32(_mm512_setzero_si512(), 0xFFFF, places, base, scale);
}

// The groups take each step in turn, so that their waits overlap.
void descend(const LaneTrees& trees, LaneKeys keys, std::uint32_t* leaves, std::uint16_t* tied) {
  const std::size_t count = trees.groups, depth = trees.depth, stride = lane_trees << depth;
  Group groups[most_lane_groups];
  __mmask16 turns[most_lane_groups][blended_levels];
  for (std::size_t index = 0; index < count; ++index) groups[index] = {_mm512_set1_epi32(1), 0};
  const auto blend_level = [&]<int level>() {
    for (std::size_t index = 0; index < count && level < depth; ++index) {
      const std::uint32_t* nodes = trees.nodes + index * stride + (lane_trees << level);
      turns[index][level] = groups[index].step(reached_node<level>(nodes, turns[index]), keys);
    }
  };
  [&]<int... levels>() {
    (blend_level.template operator()<levels>(), ...);
  }.template operator()<0, 1, 2, 3>();
  for (std::size_t level = blended_levels; level < depth; ++level) {
    for (std::size_t index = 0; index < count; ++index) {
      groups[index].step(gather<4>(trees.nodes + index * stride, groups[index].places()), keys);
    }
  }
  for (std::size_t index = 0; index < count; ++index) {
    const __m512i places =
        _mm512_sub_epi32(groups[index].places(), _mm512_set1_epi32(static_cast<int>(stride)));
    const __m512i bytes = gather<1>(trees.leaf_of_path + index * stride, places);
    _mm512_storeu_si512(leaves + index * lane_trees,
                        _mm512_and_si512(bytes, _mm512_set1_epi32(0xFF)));
    tied[index] = groups[index].tied;
  }
}

#else

constexpr decltype(TreeLaneKernels::descend) descend = nullptr;

#endif

}  // namespace

template <>
const TreeLaneKernels& compiled<TreeLaneKernels, Isa::ADABOOST_ISA>() {
  static constexpr TreeLaneKernels table{descend};
  return table;
}

}  // namespace adaboost
