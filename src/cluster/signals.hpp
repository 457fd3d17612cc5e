#pragma once

#include <string>

namespace spinodal::cluster {

/// From now on SIGUSR1, SIGTERM, SIGINT and SIGHUP are only noted, and a closed pipe or a file past `ulimit -f` makes
/// the write fail in place of killing the process.
void catch_signals();

/// The first of those that has arrived, or 0.
int caught_signal();

/// "SIGTERM" and so on.
std::string signal_name(int signal);

}  // namespace spinodal::cluster
