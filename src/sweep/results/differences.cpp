#include "sweep/results/differences.hpp"

#include <fmt/format.h>

#include <sstream>

#include "learn/score/revision.hpp"
#include "spinodal/error.hpp"
#include "sweep/job/document.hpp"
#include "sweep/job/job_algorithms.hpp"

namespace spinodal::sweep {
namespace {

constexpr std::size_t kLongestShownAxis = 8;

/// What a grid has for a key, as in `rho = [0.1, 0.2]`.
std::string shown(const Grid& grid, const std::string& key) {
  const Axis* axis = grid.axis(key);
  if (!axis) return grid.fixed.contains(key) ? fmt::format("{} = {}", key, to_text(grid.fixed.at(key))) : "no " + key;
  if (key == "trial") return fmt::format("count = {}", axis->size());
  const auto value = [&](std::size_t position) { return to_text(axis->at(position)); };
  if (axis->size() == 1) return fmt::format("{} = {}", key, value(0));
  if (axis->size() > kLongestShownAxis) {
    return fmt::format("{} values of {} from {} to {}", axis->size(), key, value(0), value(axis->size() - 1));
  }
  std::string values = value(0);
  for (std::size_t position = 1; position < axis->size(); ++position) values += ", " + value(position);
  return fmt::format("{} = [{}]", key, values);
}

/// The lines of settings_text(), by key.
std::map<std::string, std::string> lines_by_key(const std::string& text) {
  std::map<std::string, std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines[line.substr(0, line.find(' '))] = line;
  return lines;
}

bool is_at_default(const Algorithm& algorithm, const std::string& setting) {
  for (const Key& key : algorithm.method.keys) {
    if (key.name == setting) return key.fallback == algorithm.settings.at(setting);
  }
  return false;
}

}  // namespace

void Differences::add(const std::string& topic, const std::string& stored, const std::string& wanted) {
  by_topic_.emplace(topic, fmt::format("{} was made with {}, and this job has {}", file_.name(), stored, wanted));
}

void Differences::compare_conditions() {
  for (const auto& [name, value] : job_conditions(job_)) {
    const std::string key = name == "success_below" ? "[success] below" : name;
    const std::string stored = file_.literal(name);
    if (stored == literal(value) || name == "success_metric") continue;
    add(name, fmt::format("{} = {}", key, stored), fmt::format("{} = {}", key, literal(value)));
  }
}

void Differences::compare_metric(const Grid& grid, std::span<const std::size_t> cells) {
  const Success stored{.metric = metric_named(file_.text("success_metric"))};
  if (stored.metric == job_.success.metric) return;
  for (const std::size_t cell : cells) {
    if (cell == kNowhere) continue;
    const auto line = [parameters = grid.parameters(cell)](const Success& success) {
      return fmt::format("[success] metric = \"{}\"", name_of(success_metric(success, parameters)));
    };
    if (line(stored) != line(job_.success)) return add("success_metric", line(stored), line(job_.success));
  }
}

void Differences::compare_algorithm(const std::string& name) {
  const auto found = job_.algorithms.find(name);
  if (found == job_.algorithms.end()) return;
  const std::size_t before = by_topic_.size();
  const JobAlgorithm& algorithm = found->second;
  const std::string& revision = algorithm.algorithm.method.revision;
  if (const std::string stored = file_.text(revision_attribute(name)); stored != revision) {
    add("revision of " + name, fmt::format("revision {} of {}", stored, name),
        fmt::format("revision {}{}", revision, algorithm.command.empty() ? "" : " (a hash of its command's files)"));
  }
  if (const std::int64_t stored = file_.score_revision(); stored != kScoreRevision) {
    add("scores of " + name, fmt::format("revision {} of the scoring for {}", stored, name),
        fmt::format("revision {}", kScoreRevision));
  }
  compare_settings(name, algorithm);
  mended_by_redo_ += by_topic_.size() - before;
  if (by_topic_.size() > before) redo_.insert(name);
}

void Differences::compare_settings(const std::string& name, const JobAlgorithm& algorithm) {
  auto stored = lines_by_key(file_.text(settings_attribute(name)));
  auto wanted = lines_by_key(settings_text(algorithm));
  for (const auto& [key, line] : wanted) {
    // A later version may add a setting, whose default leaves the results as they were.
    stored.emplace(key, is_at_default(algorithm.algorithm, key) ? line : "no " + key);
  }
  for (const auto& [key, line] : stored) {
    const std::string& other = wanted.emplace(key, "no " + key).first->second;
    // A time-out decides which trials fail, and changes none that finished.
    if (line == other || key == "timeout") continue;
    add(fmt::format("{} of {}", key, name), fmt::format("{} for {}", line, name), other);
  }
}

void Differences::add_dropped(const Table& stored, std::size_t cell, const Grid& wanted,
                              const std::vector<std::string>& keys) {
  const std::string& group = stored.group;
  if (wanted.size() == 0 || keys.empty()) {
    if (by_topic_.contains(group)) return;
    const std::string what = group == "/traces" ? "trace = true" : fmt::format("[{}]", group.substr(1));
    add(group, fmt::format("{} at {}", what, stored.grid.describe(cell)),
        "none there, which would drop it from " + group);
    return;
  }
  for (const std::string& key : keys) {
    if (by_topic_.contains(key)) continue;
    const Axis* axis = stored.grid.axis(key);
    const std::string loss = axis && axis->size() > 1 ? fmt::format(", which would drop {} = {} from {}", key,
                                                                    to_text(stored.grid.value(cell, key)), group)
                                                      : "";
    add(key, shown(stored.grid, key), shown(wanted, key) + loss);
  }
}

void Differences::refuse_if_any() const {
  if (by_topic_.empty()) return;
  std::string message;
  for (const auto& entry : by_topic_) message += (message.empty() ? "" : ";\n") + entry.second;
  message += "; ";
  if (mended_by_redo_ == by_topic_.size()) {
    message += "compute those trials again with";
    for (const std::string& name : redo_) message += " --redo " + name;
    message += ", ";
  }
  throw InputError(message + "choose another -o, or start over with --fresh");
}

}  // namespace spinodal::sweep
