#include "cli/batch_script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>

#include "cli/duration.hpp"
#include "spinodal/error.hpp"

namespace spinodal::cli {
namespace {

// The run knows its own deadline, and the warning is only a second line of defence: it should cost little.
constexpr double kWarningShare = 0.02;
constexpr double kLatestWarning = 5;
constexpr double kEarliestWarning = 120;

constexpr const char* kScript = R"(#!/bin/bash
#SBATCH {name}
#SBATCH --ntasks={ranks}
#SBATCH --cpus-per-task={threads}
#SBATCH --time={time}
#SBATCH --signal=B:USR1@{warning:.0f}
#SBATCH --requeue
#SBATCH --open-mode=append
{options}
cd {folder} || exit 1
run=({command})
{first_time}
# Slurm's warning reaches only this shell, which passes it on. That cuts `wait` short, hence the loop.
trap 'warned=1; kill -USR1 $!' USR1
{launcher} "${{run[@]}}" &
warned=1
while ((warned)); do
  warned=0
  wait $!
  status=$?
done

# 75: stopped early, with its work saved. The id of an array's last task would requeue the whole array.
job=${{SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}}${{SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}}
if ((status == 75)); then scontrol requeue "$job" && exit 0; fi
exit "$status"
)";

bool is_control(char letter) { return std::iscntrl(static_cast<unsigned char>(letter)) != 0; }

bool is_plain(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(letter)) != std::string::npos;
  });
}

/// Control characters are spelled out, since sbatch refuses a script with a carriage return and a line feed.
std::string for_shell(std::string_view word) {
  if (is_plain(word)) return std::string(word);
  std::string quoted = "'";
  for (const char letter : word) {
    if (is_control(letter)) {
      quoted += fmt::format(R"('$'\x{:02x}'')", static_cast<int>(letter));
    } else {
      quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
    }
  }
  return quoted + "'";
}

std::string for_shell(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + for_shell(word);
  return line;
}

/// sbatch reads its lines itself: it expands nothing, and a backslash escapes even within quotes.
std::string for_sbatch(std::string_view word) {
  if (is_plain(word)) return std::string(word);
  std::string quoted = "\"";
  for (const char letter : word) {
    if (is_control(letter)) throw InputError("an option for sbatch must not hold a line break or a control character");
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + "\"";
}

/// One line for each option, with the values that follow it.
std::string directives(const std::vector<std::string>& words) {
  std::string lines;
  for (const std::string& word : words) {
    if (word.starts_with('-')) {
      lines += "#SBATCH " + for_sbatch(word) + "\n";
    } else if (!lines.empty()) {
      lines.insert(lines.size() - 1, " " + for_sbatch(word));
    } else {
      throw InputError(fmt::format("\"{}\" is not an option; sbatch's go after --, as in: -- --partition=long", word));
    }
  }
  return lines;
}

std::string launcher_line(const BatchJob& job) {
  if (job.launcher == Launcher::srun) return R"(srun --mpi=pmix -K --cpus-per-task="$SLURM_CPUS_PER_TASK")";
  return R"(mpirun -n "$SLURM_NTASKS" --bind-to none)";
}

}  // namespace

std::string batch_script(const BatchJob& job) {
  std::string name = job.name;
  std::ranges::replace_if(name, is_control, '_');
  const std::string first_time = job.first_time_only.empty()
                                     ? ""
                                     : fmt::format("if ((${{SLURM_RESTART_COUNT:-0}} == 0)); then run+=({}); fi\n",
                                                   for_shell(job.first_time_only));
  return fmt::format(kScript, fmt::arg("name", for_sbatch("--job-name=" + name)), fmt::arg("ranks", job.ranks),
                     fmt::arg("threads", job.threads), fmt::arg("time", format_slurm_time(job.seconds)),
                     fmt::arg("warning", std::clamp(kWarningShare * job.seconds, kLatestWarning, kEarliestWarning)),
                     fmt::arg("options", directives(job.sbatch_options)),
                     fmt::arg("folder", for_shell(job.folder.string())), fmt::arg("command", for_shell(job.command)),
                     fmt::arg("first_time", first_time), fmt::arg("launcher", launcher_line(job)));
}

}  // namespace spinodal::cli
