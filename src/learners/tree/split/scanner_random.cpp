// The scanner's random cuts, as in extremely randomised trees (Geurts et al. 2006): each feature
// has one, drawn evenly from those that part the node's rows differently.
#include "kernels/training/random_cut.hpp"
#include "learners/tree/split/scanner.hpp"

namespace adaboost {

std::size_t Scanner::draw_cut(std::size_t feature, std::size_t cuts) const {
  return below(cut_key_, feature, static_cast<std::uint32_t>(cuts));
}

void Scanner::add_random_cut(std::size_t feature, std::size_t rank, const Cells& cells) {
  const RandomCutKernels& kernel = kernels<RandomCutKernels>();
  const PackedCells bins{cells.sums + cells.cell_step, cells.cell_step, cells.count - 1};
  const bool saw_missing = context_->data.features[feature].has_missing && cells.at(0, 0) != 0;
  // The cut after the last bin parts the missing values from the rest.
  const std::size_t occupied = kernel.count_occupied(bins), parts = occupied + saw_missing;
  if (parts < 2) return;
  const std::size_t on_left = 1 + draw_cut(feature, parts - 1);
  std::int64_t* left = room(running_, cells.cell_step);
  const std::size_t last_cell = kernel.add_up_to(bins, on_left, left);

  const Cells* kept = arena_.copy(&cells, 1);
  const bool tries_missing_left = saw_missing && on_left < occupied;
  for (std::uint32_t right = !tries_missing_left; right < 2; ++right) {
    const Place place{static_cast<std::uint32_t>(rank), 0, 0, right};
    Series& series =
        start_series(Series::Kind::bins, 2,
                     {0, place, static_cast<std::uint32_t>(feature), saw_missing, {}, {}});
    series.cells = kept;
    series.first_cell = last_cell - 1;
    mixed_[series.first] = mixed_[series.first + 1] = 0;
    // A series starts with an entry that is no candidate. With nothing on its left, it cannot win.
    for (std::size_t k = 0; k < channels_; ++k) {
      column(k)[series.first] = 0;
      column(k)[series.first + 1] = left[k] + (right ? 0 : cells.at(k, 0));
    }
  }
}

}  // namespace adaboost
