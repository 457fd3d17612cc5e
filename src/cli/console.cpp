#include "cli/console.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string_view>
#include <utility>

#include "cli/command.hpp"
#include "cli/duration.hpp"
#include "cluster/clock.hpp"

namespace spinodal::cli {
namespace {

constexpr double kFirstLine = 5;  // seconds; the gaps of a log then double, up to the next figure
constexpr double kLongestGap = 600;
constexpr double kOverdue = 5;
constexpr std::size_t kBarCells = 24;
constexpr std::size_t kUsualColumns = 80;
constexpr const char* kClearLine = "\r\x1b[K";
constexpr const char* kStayOnLine = "\x1bM\n";  // up and down again, since Open MPI 5 passes on whole lines only

/// A descriptor of the terminal that shows our standard error. Under mpirun that is a pipe, and mpirun's own decides.
std::optional<int> find_terminal() {
  const char* kind = std::getenv("TERM");
  if (kind != nullptr && std::string_view(kind) == "dumb") return std::nullopt;
  if (::isatty(STDERR_FILENO) != 0) return STDERR_FILENO;
  if (std::getenv("OMPI_COMM_WORLD_RANK") == nullptr) return std::nullopt;
  std::error_code ignored;
  const std::string device = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", ::getppid()), ignored);
  if (!device.starts_with("/dev/pts/") && !device.starts_with("/dev/tty")) return std::nullopt;
  return ::open(device.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC);
}

std::size_t columns(int terminal) {
  winsize size{};
  return ::ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsualColumns;
}

}  // namespace

int flush_output(int status) {
  if ((std::fflush(stdout) == 0 && std::ferror(stdout) == 0) || errno == EPIPE) return status;
  std::perror("cannot write to standard output");
  return status == kDone ? kFailed : status;
}

std::string tally(const sweep::Progress& progress) {
  return fmt::format("{} of {} done", progress.done, progress.total) +
         (progress.failed_tasks > 0 ? fmt::format(", {} failed", progress.failed_tasks) : "");
}

Console::Console(int ranks)
    : ranks_(ranks), started_(cluster::now()), next_line_(kFirstLine), terminal_(find_terminal()) {}

double Console::elapsed() const { return cluster::now() - started_; }

void Console::write(const std::string& text) {
  const std::lock_guard lock(mutex_);
  std::fputs(((bar_shown_ ? kClearLine : "") + text).c_str(), stderr);
  bar_shown_ = text.ends_with(kStayOnLine);
}

void Console::say(const std::string& message) { write(message + "\n"); }

double Console::seconds_left(const sweep::Progress& progress) {
  if (std::exchange(finished_tasks_, progress.finished_tasks) != progress.finished_tasks) last_result_ = elapsed();
  // The estimate counts the running tasks in full, and the last few tasks cannot keep all ranks busy.
  const auto busy = std::clamp<std::size_t>(progress.total - progress.done, 1, ranks_);
  const double estimate = std::max(progress.seconds_left / static_cast<double>(busy), progress.shortest_task);
  return estimate - (elapsed() - last_result_);
}

void Console::show(const sweep::Progress& progress, const std::string& detail) {
  const double spent = elapsed();
  const double expected = seconds_left(progress);
  const double left = std::max(expected, 0.0);
  const std::string state =
      tally(progress) + detail +
      (expected < -kOverdue ? ", taking longer than estimated" : ", about " + format_duration(left) + " left");
  if (terminal_) {
    // The bar shows time and not the count, in which a grid point weighs as much as a trial.
    const double share = left > 0 ? spent / (spent + left) : last_result_ / spent;
    const auto filled = static_cast<std::size_t>(kBarCells * share);
    const std::string bar = fmt::format("[{:-<{}}] {}", std::string(filled, '#'), kBarCells, state);
    write(bar.substr(0, columns(*terminal_) - 1) + kStayOnLine);
  } else if (spent >= next_line_) {
    say(fmt::format("after {}: {}", format_duration(spent), state));
    next_line_ = spent + std::min(spent, kLongestGap);
  }
}

}  // namespace spinodal::cli
