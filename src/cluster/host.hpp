#pragma once

#include <string>

namespace spinodal::cluster {

std::string host_name();

/// The bytes that the ranks on this host share: its physical memory, or the limit of their control group.
double host_memory();

/// The bytes that this process may use: host_memory(), or less under `ulimit -v` or `-d`.
double usable_memory();

/// The cores that this process may run on, which are fewer than the host's where a launcher has pinned it.
int usable_cores();

}  // namespace spinodal::cluster
