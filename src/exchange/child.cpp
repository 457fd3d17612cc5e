#include "exchange/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <optional>
#include <system_error>

namespace spinodal {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t kOutputKept = 2000;  // bytes
constexpr int kPollMilliseconds = 10;
constexpr auto kStopLag = std::chrono::milliseconds(400);

// With these, a child that starts MPI would pass for one of our ranks. What describes the Slurm job as a whole stays.
constexpr std::array kLauncherPrefixes{"OMPI_",        "PMIX_",         "PMI_",      "SLURM_STEP",
                                       "SLURM_PROCID", "SLURM_LOCALID", "SLURM_PMI", "SLURM_MPI_TYPE"};
constexpr std::array kThreadCounts{"OMP_NUM_THREADS=", "OPENBLAS_NUM_THREADS=", "MKL_NUM_THREADS="};

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() { std::ranges::for_each(ends_, close); }

  int reading_end() const { return ends_[0]; }
  int writing_end() const { return ends_[1]; }

 private:
  std::array<int, 2> ends_{};
};

std::vector<std::string> child_environment(int threads) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const auto begins = [&](const char* prefix) { return variable.starts_with(prefix); };
    const bool from_launcher = std::ranges::any_of(kLauncherPrefixes, begins) && !begins("OMPI_ALLOW_RUN_AS_ROOT");
    if (!from_launcher && std::ranges::none_of(kThreadCounts, begins)) variables.emplace_back(variable);
  }
  for (const char* name : kThreadCounts) variables.push_back(name + std::to_string(threads));
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

/// A child that held the results file's lock or MPI's sockets could keep them after we are gone.
void close_our_files(posix_spawn_file_actions_t& actions) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename().string());
    if (descriptor > STDERR_FILENO) posix_spawn_file_actions_addclose(&actions, descriptor);
  }
}

/// A process in the given group, or in a new one for 0, with default signals. `input` and `output` are descriptors, or
/// nothing for /dev/null. Uses posix_spawn, since fork can hang beside OpenBLAS's threads.
pid_t spawn(std::vector<std::string> words, std::vector<std::string> environment, pid_t group, std::optional<int> input,
            std::optional<int> output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (const std::optional<int> source = stream == STDIN_FILENO ? input : output) {
      posix_spawn_file_actions_adddup2(&actions, *source, stream);
    } else {
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    }
  }
  close_our_files(actions);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  posix_spawnattr_setpgroup(&attributes, group);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);

  pid_t id = 0;
  const int error = posix_spawnp(&id, words.front().c_str(), &actions, &attributes, pointers_to(words).data(),
                                 pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + words.front());
  return id;
}

/// A process group that cannot outlive this object, nor this process. Its leader waits for the end of a pipe that only
/// we hold, and then kills the group. Being in another group also keeps mpirun's signals from the members.
class ProcessGroup {
 public:
  ProcessGroup() : id_(spawn({"/bin/sh", "-c", "read _; kill -KILL 0"}, {}, 0, lifeline_.reading_end(), {})) {}
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;

  ~ProcessGroup() {
    kill(-id_, SIGKILL);
    reap(id_);
    if (member_ == 0) return;
    kill(member_, SIGKILL);  // it may have left the group
    reap(member_);
  }

  void start(const std::vector<std::string>& words, int threads, int output) {
    member_ = spawn(words, child_environment(threads), id_, {}, output);
  }

  /// The wait status of the program, once it has ended.
  std::optional<int> ended() {
    int status = 0;
    const pid_t found = waitpid(member_, &status, WNOHANG);
    if (found == 0) return std::nullopt;
    member_ = 0;
    if (found < 0) throw std::system_error(errno, std::generic_category(), "waitpid");
    return status;
  }

 private:
  static void reap(pid_t id) {
    while (waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  Pipe lifeline_;
  pid_t id_;
  pid_t member_ = 0;
};

/// Waits that long for output, and keeps its end. One read empties a pipe.
void collect(const Pipe& pipe, int milliseconds, std::string& output) {
  pollfd waiting{.fd = pipe.reading_end(), .events = POLLIN};
  if (poll(&waiting, 1, milliseconds) <= 0) return;
  std::array<char, 1 << 16> buffer{};
  output.append(buffer.data(), std::max<ssize_t>(0, read(waiting.fd, buffer.data(), buffer.size())));
  if (output.size() > kOutputKept) output.replace(0, output.size() - kOutputKept, "...");
}

std::string failure_of(int status) {
  if (WIFSIGNALED(status))
    return fmt::format("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

/// The child may die of a signal a moment before the same signal has become our stop request.
void wait_for_stop(const std::stop_token& stop) {
  const auto end = Clock::now() + kStopLag;
  while (stop.stop_possible() && !stop.stop_requested() && Clock::now() < end) poll(nullptr, 0, kPollMilliseconds);
}

}  // namespace

ChildResult run_child(const std::vector<std::string>& words, const ChildOptions& options) {
  const Pipe output;
  ProcessGroup group;
  group.start(words, options.threads, output.writing_end());
  const auto begin = Clock::now();
  ChildResult result;
  for (;;) {
    const std::optional<int> status = group.ended();
    collect(output, status ? 0 : kPollMilliseconds, result.output);
    if (status) {
      result.failure = failure_of(*status);
      if (!result.failure.empty()) wait_for_stop(options.stop);
    } else if (std::chrono::duration<double>(Clock::now() - begin).count() > options.timeout) {
      result.failure = fmt::format("timed out after {} s", options.timeout);
    }
    // A batch system signals every process of the job, so a death that comes with our own stop is no failure.
    if (options.stop.stop_requested() && (!status || !result.failure.empty())) return {.interrupted = true};
    if (status || !result.failure.empty()) return result;
  }
}

}  // namespace spinodal
