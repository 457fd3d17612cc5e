#include "sweep/results/checkpoints.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "store/utf8.hpp"

namespace spinodal::sweep {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAnyHash = "????????????????";
constexpr std::size_t kLongestLine = 4096;

std::string hashed(const std::string& text) { return fmt::format("{:016x}", std::hash<std::string>()(text)); }

/// The names of our files that begin and end with these patterns.
std::vector<std::string> files_in(const fs::path& folder, const std::string& begin, const std::string& end) {
  const std::string pattern = begin + "-" + kAnyHash + ".state" + end;
  std::vector<std::string> names;
  std::error_code failed;
  for (fs::directory_iterator entry(folder, failed); !failed && entry != fs::end(entry); entry.increment(failed)) {
    const std::string name = entry->path().filename();
    if (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

std::string TaskProgress::text() const {
  return fmt::format("step {}{}", steps, tries > 0 ? fmt::format(" of try {}", tries + 1) : "");
}

void TaskProgress::write(std::ostream& out) const {
  out << fmt::format("{}\n{} {} {}\n", task.substr(0, kLongestLine - 1), tries, steps, most_steps);
}

std::optional<TaskProgress> TaskProgress::read(std::istream& in) {
  std::array<char, kLongestLine> line{};
  TaskProgress progress;
  in.getline(line.data(), line.size()) >> progress.tries >> progress.steps >> progress.most_steps;
  progress.task = store::valid_utf8(line.data());
  return in.get() == '\n' ? std::optional(progress) : std::nullopt;
}

CheckpointFolder::CheckpointFolder(const fs::path& results_file) : path_(fs::path(results_file) += ".checkpoints") {}

std::string CheckpointFolder::name_for(const std::string& algorithm, const std::string& identity) {
  return hashed(algorithm) + "-" + hashed(identity) + ".state";
}

std::vector<std::string> CheckpointFolder::names(const std::optional<std::string>& algorithm) const {
  return files_in(path_, algorithm ? hashed(*algorithm) : kAnyHash, "");
}

std::vector<TaskProgress> CheckpointFolder::progress(std::size_t most) const {
  std::vector<TaskProgress> tasks;
  for (const std::string& name : names()) {
    if (tasks.size() == most) break;
    std::ifstream in(path_ / name, std::ios::binary);
    if (auto task = TaskProgress::read(in)) tasks.push_back(std::move(*task));
  }
  return tasks;
}

void CheckpointFolder::make() const {
  std::error_code reported_by_a_save;
  fs::create_directory(path_, reported_by_a_save);
}

void CheckpointFolder::remove(const std::vector<std::string>& names) const {
  std::error_code ignored;
  for (const std::string& name : names) fs::remove(path_ / name, ignored);
}

void CheckpointFolder::tidy() const {
  remove(files_in(path_, kAnyHash, ".partial-????????"));
  std::error_code ignored;
  if (fs::is_directory(fs::symlink_status(path_, ignored))) fs::remove(path_, ignored);
}

}  // namespace spinodal::sweep
