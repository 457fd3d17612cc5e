#include "cluster/host.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <thread>

namespace spinodal::cluster {
namespace {

namespace fs = std::filesystem;

/// `bytes`, or the smallest limit that the file `name` sets in a control group or in one above it.
double within_group(double bytes, const fs::path& mount, fs::path group, const char* name) {
  for (;; group = group.parent_path()) {
    double limit = 0;
    if (std::ifstream(mount / group / name) >> limit) bytes = std::min(bytes, limit);  // "max" is no number
    if (group.empty()) return bytes;
  }
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

double host_memory() {
  double bytes = static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE));
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {  // ID:CONTROLLERS:/GROUP, with no controllers in version 2
    const std::string group = line.substr(line.find('/') + 1);
    if (line.starts_with("0::")) bytes = within_group(bytes, "/sys/fs/cgroup", group, "memory.max");
    if (line.find(":memory:") != std::string::npos) {
      bytes = within_group(bytes, "/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    }
  }
  return bytes;
}

double usable_memory() {
  double bytes = host_memory();
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  return bytes;
}

int usable_cores() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return static_cast<int>(std::thread::hardware_concurrency());  // more than a cpu_set_t holds
}

}  // namespace spinodal::cluster
