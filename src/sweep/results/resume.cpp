#include "sweep/results/resume.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "spinodal/error.hpp"
#include "sweep/results/differences.hpp"
#include "sweep/results/results_file.hpp"

namespace spinodal::sweep {
namespace {

/// Where each cell of a stored table goes; kNowhere for one that is not carried over.
using Targets = std::vector<std::size_t>;

void copy_cells(const StoredTable& stored, const std::vector<std::int8_t>& status, const Targets& targets,
                Table& table) {
  const auto for_each_target = [&](const auto& copy) {
    for (std::size_t cell = 0; cell < targets.size(); ++cell) {
      if (targets[cell] != kNowhere) copy(cell, targets[cell]);
    }
  };
  for_each_target([&](std::size_t from, std::size_t to) { table.status[to] = status[from]; });
  for (Column& column : table.columns) {
    if (column.variable.optional && !stored.has(column.variable.name)) continue;
    const std::vector<double> values = stored.column(column.variable.name);
    for_each_target([&](std::size_t from, std::size_t to) { column.values[to] = values[from]; });
  }
  for (Series& series : table.series) {
    const std::vector<double> padded = stored.series(series.variable.name);
    const std::size_t length = padded.size() / targets.size();
    for_each_target([&](std::size_t from, std::size_t to) {
      const auto list = std::span(padded).subspan(from * length, length);
      series.set(to, {list.begin(), list.end()});
    });
  }
}

class Resumption {
 public:
  Resumption(const Job& job, const SweepOptions& options)
      : job_(job), redo_(options.redo.begin(), options.redo.end()), file_(options.file), differences_(file_, job) {}

  const ResultsFile& file() const { return file_; }
  const Differences& differences() const { return differences_; }
  const std::set<std::string>& algorithms() const { return algorithms_; }

  void carry_over(Results& results) {
    differences_.compare_conditions();
    // Transitions along another key share nothing with the stored ones, and that one difference says it all.
    const bool same_along = file_.text("along") == job_.along;
    for (std::size_t part = 0; part < kParts; ++part) {
      if (same_along || static_cast<Part>(part) != Part::transitions) carry(static_cast<Part>(part), results);
    }
    for (const std::string& name : kept_algorithms_) differences_.compare_algorithm(name);
    results.runs = file_.runs();
  }

 private:
  void carry(Part part, Results& results) {
    Table& table = results[part];
    StoredTable stored = file_.table(table.group, table.status_name);
    Table& frame = stored.frame();
    if (frame.status.empty()) return;
    // A prediction is no measurement: it goes with its trials, whatever the algorithm's settings.
    const bool precious = part != Part::predictions;
    sort_out_algorithms(frame, precious);
    const Targets targets = find_targets(frame, table, precious);
    if (is_counted(part)) differences_.compare_metric(table.grid, targets);
    if (part == Part::theory && !keeps_theory(stored)) return;
    const bool holds_predictions = part != Part::trials && part != Part::bisections;
    if (holds_predictions && !file_.has_current_theory()) return;
    if (!table.status.empty()) copy_cells(stored, frame.status, targets, table);
  }

  /// Makes the cells of the algorithms to redo pending, and notes which others have results.
  void sort_out_algorithms(Table& frame, bool precious) {
    const Axis* axis = frame.grid.axis("algorithm");
    if (!axis) return;
    const std::size_t stride = frame.grid.stride("algorithm");
    for (std::size_t position = 0; position < axis->labels.size(); ++position) {
      const std::string& name = axis->labels[position];
      const auto cells = std::span(frame.status).subspan(position * stride, stride);
      algorithms_.insert(name);
      if (redo_.contains(name)) std::ranges::fill(cells, kPending);
      if (precious && std::ranges::any_of(cells, is_finished)) kept_algorithms_.insert(name);
    }
  }

  Targets find_targets(const Table& frame, const Table& table, bool precious) {
    Grid wanted = table.grid;
    wanted.fixed.insert(table.conditions.begin(), table.conditions.end());
    const Embedding embed(frame.grid, wanted);
    Targets targets(frame.status.size(), kNowhere);
    for (std::size_t cell = 0; cell < targets.size(); ++cell) {
      if (!is_finished(frame.status[cell])) continue;
      const std::size_t target = table.status.empty() ? kNowhere : embed(cell);
      if (target != kNowhere && table.status[target] == kPending) {
        targets[cell] = target;
      } else if (precious) {
        differences_.add_dropped(frame, cell, wanted, embed.obstacles(cell));
      }
    }
    return targets;
  }

  /// A point and its RIE are one task, so a job that adds the RIE computes the points again.
  bool keeps_theory(StoredTable& stored) {
    const bool has_rie = stored.has("rie_mse_z");
    if (has_rie && !job_.rie && tally(stored.frame()).finished > 0)
      differences_.add("rie", "rie = true", "rie = false");
    return has_rie || !job_.rie;
  }

  const Job& job_;
  std::set<std::string> redo_;
  ResultsFile file_;
  Differences differences_;
  std::set<std::string> algorithms_;       ///< all that the file names
  std::set<std::string> kept_algorithms_;  ///< those with results that are carried over
};

void check_redo(const Job& job, const std::vector<std::string>& redo, std::set<std::string> known) {
  for (const auto& entry : job.algorithms) known.insert(entry.first);
  for (const std::string& name : redo) {
    if (known.contains(name)) continue;
    throw InputError(fmt::format("--redo {}: {} has no such algorithm; {}", name, job.name,
                                 suggest(name, std::vector(known.begin(), known.end()))));
  }
}

std::unique_ptr<Resumption> read_file(const Job& job, const SweepOptions& options, Results& results) try {
  auto resumption = std::make_unique<Resumption>(job, options);
  if (!options.fresh) resumption->carry_over(results);
  return resumption;
} catch (const InputError& error) {
  throw InputError(fmt::format("{}; it is left as it is: move it away, or choose another -o", error.what()));
}

}  // namespace

Stored resume(const Job& job, const SweepOptions& options, Results& results) {
  std::error_code unreachable;  // is reported when the file is to be written
  if (!std::filesystem::exists(options.file, unreachable)) {
    check_redo(job, options.redo, {});
    return Stored::nothing;
  }
  const auto resumption = read_file(job, options, results);
  check_redo(job, options.redo, resumption->algorithms());
  resumption->differences().refuse_if_any();
  if (options.fresh || !options.redo.empty() || !resumption->file().has_current_theory()) return Stored::superseded;
  return resumption->file().complete() && results.complete() ? Stored::finished : Stored::unfinished;
}

}  // namespace spinodal::sweep
