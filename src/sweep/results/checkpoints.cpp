#include "sweep/results/checkpoints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "store/utf8.hpp"

namespace spinodal::sweep {
namespace {

namespace fs = std::filesystem;

constexpr const char* kExtension = ".state";
constexpr std::size_t kLongestLine = 4096;

/// Those with the extension, or those that were to be renamed to one.
std::vector<std::string> files_in(const fs::path& folder, bool whole) {
  std::vector<std::string> names;
  std::error_code failed;
  for (fs::directory_iterator entry(folder, failed); !failed && entry != fs::end(entry); entry.increment(failed)) {
    const fs::path name = entry->path().filename();
    if ((whole ? name : name.stem()).extension() == kExtension) names.push_back(name);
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

std::string CheckpointFolder::name_for(const std::string& identity) {
  return fmt::format("{:016x}{}", std::hash<std::string>()(identity), kExtension);
}

std::vector<std::string> CheckpointFolder::names() const { return files_in(path_, true); }

std::vector<TaskProgress> CheckpointFolder::progress(std::size_t most) const {
  std::vector<TaskProgress> tasks;
  for (const std::string& name : names()) {
    if (tasks.size() == most) break;
    std::ifstream in(path_ / name, std::ios::binary);
    if (auto task = TaskProgress::read(in)) tasks.push_back(std::move(*task));
  }
  return tasks;
}

void CheckpointFolder::remove(const std::vector<std::string>& names) const {
  std::error_code ignored;
  for (const std::string& name : names) fs::remove(path_ / name, ignored);
}

void CheckpointFolder::tidy() const {
  remove(files_in(path_, false));
  std::error_code ignored;
  if (fs::is_directory(fs::symlink_status(path_, ignored))) fs::remove(path_, ignored);
}

}  // namespace spinodal::sweep
