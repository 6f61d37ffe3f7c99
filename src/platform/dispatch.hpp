// Run-time choice of instruction set.
//
// Each file in kernels/ is compiled once per instruction set and offers a table of functions by
// specialising compiled<Table, Isa::ADABOOST_ISA>(). Kernels keep everything else in an unnamed
// namespace and call no inline code from other headers: the linker keeps one copy of such code,
// and might keep the one that the processor cannot run. All variants give the same bits.
#pragma once

namespace adaboost {

enum class Isa { baseline, avx2, avx512 };

// The widest set that this processor runs.
Isa best_isa();
// Whether it also has the shuffles of bytes (VBMI) that the first processors with AVX-512 lack.
bool has_byte_shuffles();
Isa active_isa();
// Throws std::invalid_argument if the processor lacks it.
void set_active_isa(Isa isa);

template <class Table, Isa isa>
const Table& compiled();

template <class Table>
const Table& kernels() {
#ifdef ADABOOST_X86
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return compiled<Table, Isa::avx512>();
  if (isa == Isa::avx2) return compiled<Table, Isa::avx2>();
#endif
  return compiled<Table, Isa::baseline>();
}

}  // namespace adaboost
