#include "sweep/results/status.hpp"

#include <fmt/format.h>

#include <memory>

#include "cli/command.hpp"
#include "cli/json.hpp"

namespace spinodal::cli {
namespace {

using sweep::Part;

constexpr const char* kFooter = R"(Examples:
  spinodal status phase-diagram.h5
  spinodal status phase-diagram.h5 --json

The file may be in use by a run, and shows what that last saved, with the step of each long trial.)";

constexpr std::array<std::pair<Part, const char*>, 5> kCounted{{{Part::theory, "points"},
                                                                {Part::student, "students"},
                                                                {Part::trials, "trials"},
                                                                {Part::traces, "traces"},
                                                                {Part::bisections, "bisections"}}};

struct StatusOptions {
  std::string file;
  bool json = false;
  bool job = false;
};

std::int64_t whole(std::size_t count) { return static_cast<std::int64_t>(count); }

/// A list for each axis and each threshold, with an entry for each finished line.
void add_thresholds(Json& json, const sweep::Table& lines) {
  const auto add = [&](const std::string& name, const auto& value_at) {
    std::vector<decltype(value_at(0))> values;
    for (std::size_t cell = 0; cell < lines.status.size(); ++cell) {
      if (sweep::is_finished(lines.status[cell])) values.push_back(value_at(cell));
    }
    json.emplace_back(name, std::move(values));
  };
  const auto add_numbers = [&](const std::string& name) {
    add(name, [&](std::size_t cell) { return lines.grid.number(cell, name); });
  };
  for (const sweep::Axis& axis : lines.grid.axes) {
    if (axis.labels.empty()) add_numbers(axis.name);
    if (!axis.labels.empty()) add(axis.name, [&](std::size_t cell) { return lines.grid.label(cell, axis.name); });
  }
  for (const sweep::Derived& one : lines.grid.derived) {
    if (lines.grid.determines(one.name)) add_numbers(one.name);
  }
  for (const sweep::Column& column : lines.columns) {
    if (column.variable.name != "status" && column.variable.name != "student_status")
      add(column.variable.name, [&](std::size_t cell) { return column.values[cell]; });
  }
}

Json as_json(const sweep::FileStatus& status) {
  const sweep::Results& results = status.results;
  Json json{{"complete", status.complete},
            {"done", whole(status.tally.finished)},
            {"total", whole(status.tally.asked)},
            {"failed", whole(results.failures.size())},
            {"runs", whole(results.runs.size())}};
  for (const auto& [part, name] : kCounted) {
    const sweep::Tally counts = sweep::tally(results[part]);
    json.emplace_back(fmt::format("{}_done", name), whole(counts.finished));
    json.emplace_back(fmt::format("{}_total", name), whole(counts.asked));
  }
  std::vector<std::string> failures;
  for (const sweep::Failure& failure : results.failures) failures.push_back(failure.task + ": " + failure.message);
  json.emplace_back("failures", failures);
  std::vector<std::string> tasks;
  std::vector<double> steps;
  for (const sweep::TaskProgress& task : status.under_way) {
    tasks.push_back(task.task);
    steps.push_back(static_cast<double>(task.steps));
  }
  json.insert(json.end(), {{"under_way", tasks}, {"under_way_steps", steps}});
  json.emplace_back("along", status.along);
  add_thresholds(json, results[Part::transitions]);
  return json;
}

void print_text(const std::string& file, const sweep::FileStatus& status) {
  fmt::print("{} is {}: {} of {} done\n", file, status.complete ? "complete" : "not complete", status.tally.finished,
             status.tally.asked);
  for (const auto& [part, name] : kCounted) {
    const sweep::Tally counts = sweep::tally(status.results[part]);
    if (counts.asked == 0) continue;
    fmt::print("  {:<11}{} of {}{}\n", name, counts.finished, counts.asked,
               counts.failed > 0 ? fmt::format(", {} failed", counts.failed) : "");
  }
  if (const auto& runs = status.results.runs; !runs.empty()) {
    fmt::print("  {:<11}{}, the last from {} with ranks = {}\n", "runs", runs.size(), runs.back().start,
               runs.back().ranks);
  }
  for (const sweep::TaskProgress& task : status.under_way) {
    fmt::print("  {:<11}{}: {}{}\n", "under way", task.task, task.text(),
               task.steps <= task.most_steps ? fmt::format(", of at most {}", task.most_steps) : "");
  }
  if (!status.report.empty()) fmt::print("\n{}", status.report);
}

}  // namespace

Command status_command() {
  const auto given = std::make_shared<StatusOptions>();
  return {.name = "status",
          .summary = "Show the progress, failures and thresholds of a results file",
          .footer = kFooter,
          .options = {{"FILE", "The results file", &given->file, true},
                      {"--json", "Print JSON", &given->json},
                      {"--job", "Print the file's job, which runs again", &given->job}},
          .run = [given] {
            const sweep::FileStatus status = sweep::read_status(given->file);
            if (given->job) {
              fmt::print("{}", status.job);
            } else if (given->json) {
              fmt::print("{}\n", to_json(as_json(status)));
            } else {
              print_text(given->file, status);
            }
            return kDone;
          }};
}

}  // namespace spinodal::cli
