#include "learners/tree/sums/root_histogram.hpp"

namespace adaboost {

RootHistogram::Update RootHistogram::advance(const TreeContext& context) {
  const std::uint64_t round = context.statistics.changes->round;
  Update update = Update::fill;
  if (!histogram_.empty() && round == round_) update = Update::none;
  if (!histogram_.empty() && round == round_ + 1) update = Update::follow;
  histogram_.resize(HistogramBlock::size(context));
  round_ = round;
  return update;
}

std::size_t RootHistogram::rows_to_follow(const WeightChanges& changes) {
  std::size_t rows = 0;
  for (const WeightChanges::Piece& piece : changes.pieces) {
    rows += changes.afresh[piece.channel] ? piece.end - piece.begin : piece.rows.size();
  }
  return rows;
}

}  // namespace adaboost
