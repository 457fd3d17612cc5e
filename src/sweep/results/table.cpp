#include "sweep/results/table.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace spinodal::sweep {

void Series::set(std::size_t cell, std::vector<double> list) {
  while (!list.empty() && std::isnan(list.back())) list.pop_back();
  list.shrink_to_fit();
  lists[cell] = std::move(list);
}

void Table::allocate(std::int8_t initial) {
  status.assign(grid.size(), initial);
  for (Column& column : columns) column.values.assign(status.size(), column.variable.blank);
  for (Series& one : series) one.lists.assign(status.size(), {});
}

void Table::ask(const Grid& part) {
  const Embedding embed(part, grid);
  for (std::size_t cell = 0, cells = part.size(); cell < cells; ++cell) status.at(embed(cell)) = kPending;
}

const Column* Table::find(std::string_view name) const {
  const auto found = std::ranges::find_if(columns, [&](const Column& column) { return column.variable.name == name; });
  return found == columns.end() ? nullptr : &*found;
}

const std::vector<double>& Table::values(std::string_view name) const {
  if (const Column* column = find(name)) return column->values;
  throw std::out_of_range(group + " has no variable " + std::string(name));
}

std::string Table::word(const std::string& name) const {
  for (const Assignments* values : {&conditions, &grid.fixed}) {
    if (values->contains(name)) return std::get<std::string>(values->at(name));
  }
  return "";
}

void Table::copy(std::size_t from, std::size_t to) {
  status[to] = status[from];
  for (Column& column : columns) column.values[to] = column.values[from];
  for (Series& one : series) one.lists[to] = one.lists[from];
  for (auto& entry : extras) entry.second[to] = entry.second[from];
}

std::vector<double>& Table::extra(const std::string& name) {
  return extras.try_emplace(name, status.size(), kNaN).first->second;
}

double Table::bytes() const {
  double per_cell = 1;
  for (const Series& one : series) per_cell += static_cast<double>(sizeof(double) * one.inner.longest);
  for (const Column& column : columns) per_cell += column.variable.flags.empty() ? sizeof(double) : 1;
  double bytes = per_cell * static_cast<double>(grid.size());
  for (const Derived& one : grid.derived) bytes += static_cast<double>(sizeof(double) * grid.behind({one.name}).size());
  return bytes;
}

Tally tally(const Table& table) {
  Tally counts;
  for (const std::int8_t status : table.status) {
    counts.finished += is_finished(status) ? 1 : 0;
    counts.failed += status == kFailure ? 1 : 0;
    counts.asked += status != kNotAsked ? 1 : 0;
  }
  return counts;
}

}  // namespace spinodal::sweep
