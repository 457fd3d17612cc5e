#include "sweep/job/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/keys.hpp"
#include "spinodal/error.hpp"

namespace spinodal::sweep {
namespace {

template <class T>
void sort_distinct(std::vector<T>& values) {
  if (!std::is_sorted(values.begin(), values.end())) std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

template <class T>
std::size_t position_of(const std::vector<T>& sorted, const T* value) {
  if (!value) return kNowhere;
  const auto found = std::lower_bound(sorted.begin(), sorted.end(), *value);
  return found != sorted.end() && *found == *value ? static_cast<std::size_t>(found - sorted.begin()) : kNowhere;
}

std::optional<Value> default_of(std::string_view name) {
  try {
    return model_key(name).fallback;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// What this value of a key adds to the number of a cell, or kNowhere.
std::size_t offset_in(const Grid& grid, const std::string& name, const Value& value) {
  if (const Axis* axis = grid.axis(name)) {
    const std::size_t position = axis->find(value);
    return position == kNowhere ? kNowhere : position * grid.stride(name);
  }
  const auto fixed = grid.fixed.find(name);
  return (fixed == grid.fixed.end() ? default_of(name) : fixed->second) == value ? 0 : kNowhere;
}

std::vector<std::size_t> landmarks(const Axis& axis) {
  std::vector<std::size_t> positions{0, axis.size() - 1};
  if (axis.kind == Axis::Kind::label) {
    for (std::size_t position = 0; position < axis.size(); ++position) positions.push_back(position);
  } else if (const auto usual = axis.kind == Axis::Kind::model ? default_of(axis.name) : std::nullopt) {
    if (const std::size_t position = axis.find(*usual); position != kNowhere) positions.push_back(position);
  }
  sort_distinct(positions);
  return positions;
}

void visit_product(std::span<const Axis> axes, std::span<const std::vector<std::size_t>> positions, std::size_t outer,
                   const std::function<void(std::size_t)>& visit) {
  if (axes.empty()) return visit(outer);
  for (const std::size_t position : positions.front()) {
    visit_product(axes.subspan(1), positions.subspan(1), outer * axes.front().size() + position, visit);
  }
}

}  // namespace

Value Axis::at(std::size_t position) const {
  return kind == Kind::label ? Value(labels[position]) : Value(numbers[position]);
}

std::size_t Axis::find(const Value& value) const {
  return kind == Kind::label ? position_of(labels, std::get_if<std::string>(&value))
                             : position_of(numbers, std::get_if<double>(&value));
}

void Axis::tidy() {
  sort_distinct(numbers);
  sort_distinct(labels);
}

std::size_t Grid::size() const {
  std::size_t cells = axes.empty() ? 0 : 1;
  for (const Axis& axis : axes) cells *= axis.size();
  return cells;
}

const Axis* Grid::axis(std::string_view name) const {
  const auto found = std::ranges::find(axes, name, &Axis::name);
  return found == axes.end() ? nullptr : &*found;
}

std::size_t Grid::stride(std::string_view name) const {
  std::size_t cells = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend() && axis->name != name; ++axis) cells *= axis->size();
  return cells;
}

Value Grid::value(std::size_t cell, std::string_view name) const {
  if (const Axis* found = axis(name)) return found->at(cell / stride(name) % found->size());
  return fixed.at(std::string(name));
}

Parameters Grid::parameters(std::size_t cell) const {
  Parameters parameters = with({}, fixed);
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->kind == Axis::Kind::model) set(parameters, axis->name, axis->at(cell % axis->size()));
    cell /= axis->size();
  }
  return parameters;
}

std::string Grid::describe(std::size_t cell) const {
  std::string text;
  for (const Axis& axis : axes) {
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", axis.name, to_text(value(cell, axis.name)));
  }
  return text;
}

Grid Grid::without(std::string_view name) const {
  Grid rest{.fixed = fixed};
  std::ranges::copy_if(axes, std::back_inserter(rest.axes), [&](const Axis& axis) { return axis.name != name; });
  rest.fixed.erase(std::string(name));
  return rest;
}

Grid unite(std::span<const Grid* const> grids, std::span<const std::string> names) {
  Grid whole;
  if (grids.empty()) return whole;
  for (const std::string& name : names) {
    Axis all{.name = name};
    std::set<Value> fixed;
    for (const Grid* grid : grids) {
      if (const Axis* axis = grid->axis(name)) {
        all.kind = axis->kind;
        all.numbers.insert(all.numbers.end(), axis->numbers.begin(), axis->numbers.end());
        all.labels.insert(all.labels.end(), axis->labels.begin(), axis->labels.end());
      } else if (const auto found = grid->fixed.find(name); found != grid->fixed.end()) {
        fixed.insert(found->second);
      }
    }
    if (all.size() == 0 && fixed.size() <= 1) {
      if (!fixed.empty()) whole.fixed[name] = *fixed.begin();
      continue;
    }
    for (const Value& value : fixed) all.numbers.push_back(std::get<double>(value));
    all.tidy();
    whole.axes.push_back(std::move(all));
  }
  return whole;
}

void visit_landmarks(const Grid& grid, const std::function<void(std::size_t)>& visit) {
  if (grid.size() == 0) return;
  std::vector<std::vector<std::size_t>> positions;
  std::ranges::transform(grid.axes, std::back_inserter(positions), landmarks);
  visit_product(grid.axes, positions, 0, visit);
}

Embedding::Embedding(const Grid& from, const Grid& into) {
  for (auto axis = from.axes.rbegin(); axis != from.axes.rend(); ++axis) {
    Leg& leg = legs_.emplace_back(Leg{.name = axis->name});
    for (std::size_t position = 0; position < axis->size(); ++position) {
      leg.offsets.push_back(offset_in(into, axis->name, axis->at(position)));
    }
  }
  const auto place = [&](const std::string& name, const std::optional<Value>& value) {
    const std::size_t offset = value ? offset_in(into, name, *value) : kNowhere;
    if (offset != kNowhere) {
      origin_ += offset;
    } else {
      mismatches_.push_back(name);
    }
  };
  const auto place_if_unknown = [&](const std::string& name) {
    if (!from.axis(name) && !from.fixed.contains(name)) place(name, default_of(name));
  };
  for (const auto& entry : from.fixed) place(entry.first, entry.second);
  for (const auto& entry : into.fixed) place_if_unknown(entry.first);
  for (const Axis& axis : into.axes) place_if_unknown(axis.name);
}

std::size_t Embedding::operator()(std::size_t cell) const {
  if (!mismatches_.empty()) return kNowhere;
  std::size_t target = origin_;
  for (const Leg& leg : legs_) {
    const std::size_t offset = leg.offsets[cell % leg.offsets.size()];
    if (offset == kNowhere) return kNowhere;
    target += offset;
    cell /= leg.offsets.size();
  }
  return target;
}

std::vector<std::string> Embedding::obstacles(std::size_t cell) const {
  std::vector<std::string> names = mismatches_;
  for (const Leg& leg : legs_) {
    if (leg.offsets[cell % leg.offsets.size()] == kNowhere) names.push_back(leg.name);
    cell /= leg.offsets.size();
  }
  return names;
}

}  // namespace spinodal::sweep
