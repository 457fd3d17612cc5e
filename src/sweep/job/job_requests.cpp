#include "sweep/job/job_requests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/keys.hpp"
#include "sweep/job/fields.hpp"

namespace spinodal::sweep {
namespace {

constexpr Range kOneOrMore{1, kInfinity, true, false};
constexpr Range kAtomsRange{1, 1e9, true, true};

/// The tables of a key that was written as [name] or as [[name]].
std::vector<const Node*> tables_of(const Node& root, std::string_view name) {
  std::vector<const Node*> tables;
  const Node* node = root.find(name);
  if (node && node->kind != Node::Kind::list) return {node};
  if (node) std::ranges::transform(node->children, std::back_inserter(tables), [](const Node& item) { return &item; });
  return tables;
}

Axis read_labels(const Node& table, const std::string& name, const std::vector<std::string>& known,
                 const std::string& usual) {
  const Node* given = table.find(name);
  if (!given) return {.name = name, .kind = Axis::Kind::label, .labels = {usual}};
  Axis axis{.name = name, .kind = Axis::Kind::label};
  for (const Node* item : read_texts(*given)) {
    if (std::ranges::find(known, item->text) == known.end()) {
      item->refuse(fmt::format("unknown {} {}; {}", name, item->toml(), suggest(item->text, known)));
    }
    axis.labels.push_back(item->text);
  }
  axis.tidy();
  return axis;
}

/// Reads the tables of one kind, and keeps count of their cells.
class RequestReader {
 public:
  RequestReader(const Job& job, const ModelNodes& model, double memory, std::string title,
                std::vector<std::string> keys)
      : job_(job), model_(model), memory_(memory), title_(std::move(title)), keys_(std::move(keys)) {
    for (const auto& entry : job.algorithms) algorithms_.push_back(entry.first);
  }

  /// With `pi`, that stands in for the table's own, and the request has no start.
  Request read(const Node& table, const Node* pi = nullptr) {
    const ModelNodes nodes = inherited(table, pi);
    const Key atoms_key{.name = "atoms", .kind = Key::Kind::integer, .range = kAtomsRange};
    const Node& atoms = required(table, title_, "atoms", "atoms = [64, 128]");
    const Node* count_node = table.find("count");
    const double count =
        count_node ? read_number(*count_node, {.name = "count", .kind = Key::Kind::integer, .range = kOneOrMore}) : 1;

    Grid grid{.axes = {read_labels(table, "algorithm", algorithms_, "amp")}};
    if (!pi) grid.axes.push_back(read_labels(table, "start", {"blind", "informed"}, "blind"));
    cells_ += static_cast<double>(grid.size()) * count_values(atoms, atoms_key) * count_points(nodes) * count;
    require_within_limit(cells_, "trials", table, memory_);

    grid.axes.push_back(read_axis(atoms, atoms_key));
    Grid points = model_grid(nodes, table, job_.hidden_layers);
    std::ranges::move(points.axes, std::back_inserter(grid.axes));
    grid.fixed = std::move(points.fixed);
    check_cells(grid, table, atoms);

    Axis& trial = grid.axes.emplace_back(Axis{.name = "trial", .kind = Axis::Kind::whole});
    trial.numbers.resize(static_cast<std::size_t>(count));
    std::iota(trial.numbers.begin(), trial.numbers.end(), 0.0);
    const Node* trace = table.find("trace");
    return {.grid = std::move(grid), .trace = trace && read_flag(*trace), .place = atoms.place};
  }

 private:
  ModelNodes inherited(const Node& table, const Node* pi) const {
    ModelNodes nodes = model_nodes(table, title_, keys_);
    for (const auto& [name, node] : nodes) {
      if (model_key(name).kind == Key::Kind::choice) {
        node->refuse(fmt::format("{} belongs in [model]; only numbers may be given again in {}", name, title_));
      }
    }
    if (hidden_layers_of(nodes) > job_.hidden_layers) table.refuse(title_ + " speaks of a layer that [model] lacks");
    if (pi) nodes["pi"] = pi;
    nodes.insert(model_.begin(), model_.end());
    return nodes;
  }

  /// Refuses a size that rounds to zero, and a model that an algorithm cannot serve.
  void check_cells(const Grid& grid, const Node& table, const Node& atoms) const {
    const Node* algorithm_node = table.find("algorithm");
    visit_landmarks(grid, [&](std::size_t cell) {
      const Parameters teacher = grid.parameters(cell);
      atoms.blame([&] { shape_of(teacher, static_cast<Index>(grid.number(cell, "atoms"))); });
      const std::string name = grid.label(cell, "algorithm");
      if (const auto reason = objection(job_.algorithms.at(name).algorithm, teacher, start_at(grid, cell))) {
        (algorithm_node ? *algorithm_node : table).refuse(fmt::format("algorithm {}: {}", toml_string(name), *reason));
      }
    });
  }

  const Job& job_;
  const ModelNodes& model_;
  double memory_;
  std::string title_;
  std::vector<std::string> keys_;
  std::vector<std::string> algorithms_;
  double cells_ = 0;
};

std::vector<std::string> axis_order(const Job& job) {
  std::vector<std::string> names{"algorithm", "start", "atoms"};
  for (const Key& key : model_keys(job.hidden_layers)) names.push_back(key.name);
  names.emplace_back("trial");
  return names;
}

Grid unite_requests(const Job& job, const std::vector<Request>& requests, bool only_traced = false) {
  std::vector<const Grid*> grids;
  for (const Request& request : requests) {
    if (request.trace || !only_traced) grids.push_back(&request.grid);
  }
  return unite(grids, axis_order(job));
}

void require_small_union(const Grid& grid, const Node& table, double memory) {
  double cells = 1;
  for (const Axis& axis : grid.axes) cells *= static_cast<double>(axis.size());
  require_within_limit(cells, "cells in the one array that holds all the tables", table, memory);
}

void read_trials(const Node& root, const ModelNodes& model, double memory, Job& job) {
  RequestReader reader(job, model, memory, "[trials]", {"atoms", "count", "algorithm", "start", "trace"});
  for (const Node* table : tables_of(root, "trials")) job.trial_requests.push_back(reader.read(*table));
  if (job.trial_requests.empty()) return;
  job.trials = unite_requests(job, job.trial_requests);
  require_small_union(job.trials, *root.find("trials"), memory);

  // The traces have the dimensions of the trials, even one that only untraced tables made an axis.
  const Grid traced = unite_requests(job, job.trial_requests, true);
  if (traced.size() == 0) return;
  job.traces.fixed = job.trials.fixed;
  for (const Axis& axis : job.trials.axes) {
    const Axis* own = traced.axis(axis.name);
    job.traces.axes.push_back(own ? *own : Axis{.name = axis.name, .numbers = {traced.number(0, axis.name)}});
  }
}

/// The range to bisect as a list of its two ends.
Node read_bracket(const Node& table, Job& job) {
  constexpr std::string_view kExample = "pi = { from = 2, to = 40 }";
  const Node& range = required(table, "[sample_complexity]", "pi", kExample);
  require_keys(range, kExample, {"from", "to"});
  const Node& from = required(range, "the range of pi", "from", kExample);
  const Node& to = required(range, "the range of pi", "to", kExample);
  const std::pair ends{read_number(from, model_key("pi")), read_number(to, model_key("pi"))};
  if (ends.first >= ends.second) range.refuse(range.quote() + " is empty or runs backward; make from less than to");
  if (!job.bisection_requests.empty() && ends != std::pair{job.pi_from, job.pi_to}) {
    range.refuse("every [[sample_complexity]] must have the same range of pi");
  }
  std::tie(job.pi_from, job.pi_to) = ends;
  return {.kind = Node::Kind::list, .name = "pi", .place = range.place, .children = {from, to}};
}

void read_bisections(const Node& root, const ModelNodes& model, double memory, Job& job) {
  RequestReader reader(job, model, memory, "[sample_complexity]", {"atoms", "count", "algorithm"});
  for (const Node* table : tables_of(root, "sample_complexity")) {
    model_nodes(*table, "[sample_complexity]", {"atoms", "count", "algorithm"});  // a misspelt key is named first
    const Node ends = read_bracket(*table, job);
    Request request = reader.read(*table, &ends);
    request.grid = request.grid.without("pi");
    job.bisection_requests.push_back(std::move(request));
  }
  if (job.bisection_requests.empty()) return;
  job.bisections = unite_requests(job, job.bisection_requests);
  require_small_union(job.bisections, *root.find("sample_complexity"), memory);
}

}  // namespace

void read_requests(const Node& root, const ModelNodes& model, double memory, Job& job) {
  read_trials(root, model, memory, job);
  read_bisections(root, model, memory, job);
  const auto names = [](const Grid& grid, const std::string& name) {
    return grid.size() > 0 && grid.axis("algorithm")->find(name) != kNowhere;
  };
  std::erase_if(job.algorithms, [&](const auto& entry) {
    return !names(job.trials, entry.first) && !names(job.bisections, entry.first);
  });
}

}  // namespace spinodal::sweep
