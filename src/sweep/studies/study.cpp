#include "sweep/studies/study.hpp"

#include <algorithm>

namespace spinodal::sweep {

void Answer::write_to(Results& results) const {
  std::size_t value = 0;
  std::size_t list = 0;
  for (const auto& [cell, status] : rows) {
    Table& table = results[cell.part];
    table.status.at(cell.index) = status;
    for (Column& column : table.columns) column.values[cell.index] = values.at(value++);
    for (Series& series : table.series) series.set(cell.index, lists.at(list++));
  }
}

Studies studies_of(const Job& job) {
  Studies studies;
  studies.push_back(theory_study(job));
  if (job.trials.size() > 0) {
    studies.push_back(prediction_study(job));
    studies.push_back(trial_study(job));
  }
  if (job.bisections.size() > 0) studies.push_back(bisection_study(job));
  return studies;
}

std::vector<Cell> pending_cells(const Study& study, std::size_t index, const Results& results) {
  std::vector<Cell> cells = study.cells(index);
  std::erase_if(cells, [&](const Cell& cell) { return results[cell.part].status[cell.index] != kPending; });
  return cells;
}

bool anywhere(const Grid& grid, std::string_view key, const std::function<bool(double)>& condition) {
  const Axis* axis = grid.axis(key);
  return axis ? std::ranges::any_of(axis->numbers, condition) : condition(grid.number(0, key));
}

}  // namespace spinodal::sweep
