#include "sweep/results/table_file.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/keys.hpp"

namespace spinodal::sweep {
namespace {

store::Attributes named(const std::string& long_name) { return {{"long_name", long_name}}; }

std::string long_name(const Axis& axis) {
  static const std::map<std::string, std::string> others{{"algorithm", "name of the algorithm in the job"},
                                                         {"start", "where the algorithm starts"},
                                                         {"atoms", "number of atoms, R"},
                                                         {"trial", "number of the instance"}};
  return axis.kind == Axis::Kind::model ? model_key(axis.name).help : others.at(axis.name);
}

template <class T>
std::vector<T> converted(const std::vector<double>& values) {
  std::vector<T> result(values.size());
  std::ranges::transform(values, result.begin(), [](double value) { return static_cast<T>(value); });
  return result;
}

void write_axis(store::Writer& writer, const std::string& group, const Axis& axis) {
  const auto write = [&](store::Values values) { writer.coordinate(group, axis.name, values, named(long_name(axis))); };
  if (axis.kind == Axis::Kind::label) return write(axis.labels);
  if (axis.kind == Axis::Kind::whole) return write(converted<std::int64_t>(axis.numbers));
  write(axis.numbers);
}

void write_column(store::Writer& writer, const std::string& group, const std::vector<std::string>& dimensions,
                  const Column& column) {
  const Variable& variable = column.variable;
  const auto write = [&](store::Values values, const store::Attributes& attributes) {
    writer.variable(group, variable.name, dimensions, values, attributes);
  };
  if (!variable.flags.empty()) {
    write(converted<std::int8_t>(column.values), store::flag_attributes(variable.long_name, variable.flags));
  } else if (!std::isnan(variable.blank)) {
    write(converted<std::int64_t>(column.values), named(variable.long_name));
  } else {
    write(column.values, named(variable.long_name));
  }
}

void write_series(store::Writer& writer, const Table& table, std::vector<std::string> dimensions) {
  std::size_t length = table.shortest_inner;
  for (const Series& series : table.series) {
    for (const std::vector<double>& list : series.lists) length = std::max(length, list.size());
  }
  std::vector<std::int64_t> positions(length);
  std::iota(positions.begin(), positions.end(), 0);
  writer.coordinate(table.group, table.inner.name, positions, named(table.inner.long_name));
  dimensions.push_back(table.inner.name);

  std::vector<double> padded;
  for (const Series& series : table.series) {
    padded.assign(series.lists.size() * length, kNaN);
    for (std::size_t cell = 0; cell < series.lists.size(); ++cell) {
      std::ranges::copy(series.lists[cell], &padded[cell * length]);
    }
    writer.variable(table.group, series.variable.name, dimensions, padded, named(series.variable.long_name));
  }
}

template <class T>
bool ascends(const std::vector<T>& values) {
  return std::ranges::adjacent_find(values, [](const T& a, const T& b) { return !(a < b); }) == values.end();
}

}  // namespace

store::Attributes to_attributes(const Assignments& values) {
  store::Attributes attributes;
  for (const auto& entry : values)
    std::visit([&](const auto& value) { attributes[entry.first] = value; }, entry.second);
  return attributes;
}

void write_table(store::Writer& writer, const Table& table) {
  if (table.status.empty()) return;
  if (table.status_name == "status") {
    writer.attributes(table.group, to_attributes(table.grid.fixed));
    writer.attributes(table.group, to_attributes(table.conditions));
    for (const Axis& axis : table.grid.axes) write_axis(writer, table.group, axis);
  }
  std::vector<std::string> dimensions;
  for (const Axis& axis : table.grid.axes) dimensions.push_back(axis.name);

  const store::Attributes codes = store::flag_attributes("state of the computation", {{kNotAsked, "not_asked_for"},
                                                                                      {kPending, "pending"},
                                                                                      {kConverged, "done"},
                                                                                      {kOutOfSteps, "out_of_steps"},
                                                                                      {kDiverged, "diverged"},
                                                                                      {kFailure, "failed"}});
  writer.variable(table.group, table.status_name, dimensions, table.status, codes);
  for (const Column& column : table.columns) write_column(writer, table.group, dimensions, column);
  if (!table.series.empty()) write_series(writer, table, dimensions);
}

StoredTable::StoredTable(const store::Reader& reader, std::string group, const std::string& status_name)
    : reader_(reader), frame_{.group = std::move(group), .status_name = status_name} {
  if (!reader.has(frame_.group)) return;
  require(has(status_name), status_name);
  shape_ = reader.shape(path(status_name));
  const std::vector<std::string> names = reader.dimensions(path(status_name));
  for (std::size_t i = 0; i < names.size(); ++i) {
    require(!names[i].empty(), status_name);
    frame_.grid.axes.push_back(read_axis(names[i], shape_[i]));
  }
  for (const auto& [name, attribute] : reader.attributes(frame_.group)) {
    if (const auto value = store::scalar(attribute)) frame_.grid.fixed[name] = *value;
  }
  frame_.status = reader.values<std::int8_t>(path(status_name));
  const auto is_code = [](std::int8_t status) { return status >= kNotAsked && status <= kFailure; };
  require(frame_.grid.size() > 0 && std::ranges::all_of(frame_.status, is_code), status_name);
}

Axis StoredTable::read_axis(const std::string& name, std::size_t length) const {
  Axis axis{.name = name};
  if (reader_.holds_text(path(name))) {
    axis.kind = Axis::Kind::label;
    axis.labels = reader_.values<std::string>(path(name));
  } else {
    axis.numbers = reader_.values<double>(path(name));
  }
  require(axis.size() == length && ascends(axis.labels) && ascends(axis.numbers), name);
  return axis;
}

bool StoredTable::has(const std::string& variable) const { return reader_.has(path(variable)); }

std::vector<double> StoredTable::column(const std::string& variable) const {
  require(has(variable) && reader_.shape(path(variable)) == shape_, variable);
  return reader_.values<double>(path(variable));
}

std::vector<double> StoredTable::series(const std::string& variable) const {
  require(has(variable), variable);
  const std::vector<std::size_t> shape = reader_.shape(path(variable));
  require(shape.size() == shape_.size() + 1 && std::equal(shape_.begin(), shape_.end(), shape.begin()), variable);
  return reader_.values<double>(path(variable));
}

Table StoredTable::with_columns() const {
  Table table = frame_;
  if (table.status.empty()) return table;
  for (const std::string& name : reader_.children(table.group)) {
    if (reader_.shape(path(name)) == shape_) table.columns.push_back({{.name = name}, column(name)});
  }
  return table;
}

}  // namespace spinodal::sweep
