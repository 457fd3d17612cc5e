// When a task saves its state, by a clock that the test moves.
#include <unistd.h>

#include <boost/test/unit_test.hpp>
#include <fstream>

#include "sweep/studies/task_checkpoint.hpp"

using namespace spinodal;
using namespace spinodal::sweep;
namespace fs = std::filesystem;

namespace {

struct Rank {
  Rank() { fs::create_directories(folder.path()); }
  ~Rank() { fs::remove_all(scratch); }

  TaskCheckpoint begin(const std::string& conditions = "these") {
    const std::vector<std::string> names = folder.names();
    shared.expected.insert(names.begin(), names.end());
    return {shared, [=] {
              return TaskCheckpoint::Identity{CheckpointFolder::name_for("toy", "one"), conditions, "toy task", 99};
            }};
  }

  /// Takes steps of that length, and returns the longest stretch of them that was not saved.
  double work(TaskCheckpoint& checkpoint, int steps, double seconds) {
    double longest = 0;
    double last_save = now;
    for (int step = 0; step < steps; ++step) {
      now += seconds;
      longest = std::max(longest, now - last_save);
      const double before = now;
      checkpoint.offer({++value, seconds}, state);
      if (now > before) last_save = now;
      saving += now - before;
    }
    return longest;
  }

  std::int64_t restored(const std::string& conditions = "these") {
    value = 0;
    begin(conditions).restore(state);
    return value;
  }

  fs::path scratch = fs::temp_directory_path() / ("spinodal-checkpoints-" + std::to_string(getpid()));
  CheckpointFolder folder{scratch / "out.h5"};
  double now = 0;
  double save_seconds = 0.01;
  double saving = 0;
  std::int64_t value = 0;
  std::string said;
  Checkpointing shared{.folder = folder.path(),
                       .clock = [this] { return now; },
                       .warn = [this](const std::string& text) { said += text; }};

  /// Time passes only if a file is being written.
  Persist state = [this](Archive& archive) {
    archive(value);
    if (std::distance(fs::directory_iterator(folder.path()), {}) > std::ssize(folder.names())) now += save_seconds;
  };
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(checkpoints, Rank)

BOOST_AUTO_TEST_CASE(saves_take_under_two_percent_of_the_time_and_lie_minutes_apart_at_most) {
  for (const double cost : {0.01, 0.3, 3.0}) {
    BOOST_TEST_INFO_SCOPE(cost);
    save_seconds = cost;
    now = saving = 0;
    TaskCheckpoint checkpoint = begin();
    BOOST_TEST(work(checkpoint, 1000, cost) < 200);
    BOOST_TEST((saving > 0 && saving < 0.02 * now));
  }
}

BOOST_AUTO_TEST_CASE(one_slow_save_does_not_keep_the_next_task_from_saving) {
  shared.slowness = 1e6;
  TaskCheckpoint checkpoint = begin();
  BOOST_TEST(work(checkpoint, 100, 10) < 200);
}

BOOST_AUTO_TEST_CASE(a_short_task_touches_no_file_unless_it_is_stopped) {
  TaskCheckpoint checkpoint = begin();
  work(checkpoint, 9, 0.1);
  BOOST_TEST(fs::is_empty(folder.path()));
  checkpoint.tries = {1, 0};
  checkpoint.offer({.steps = 9, .stopping = true}, state);
  BOOST_TEST((folder.progress() == std::vector<TaskProgress>{{"toy task", 2, 9, 99}}));
  BOOST_TEST(begin().tries == checkpoint.tries);
  BOOST_TEST(restored() == 9);
  BOOST_TEST(said.empty());
}

BOOST_AUTO_TEST_CASE(long_steps_are_saved_before_the_deadline_cuts_one_off) {
  shared.slowness = 1000;
  save_seconds = 5;
  shared.deadline = 105;
  TaskCheckpoint checkpoint = begin();
  work(checkpoint, 9, 10);
  BOOST_TEST(saving == 5);
  BOOST_TEST(restored() == 8);
}

BOOST_AUTO_TEST_CASE(a_state_that_is_outdated_damaged_or_missing_is_not_loaded_and_is_reported) {
  TaskCheckpoint checkpoint = begin();
  work(checkpoint, 1, 2);
  const fs::path file = folder.path() / folder.names().at(0);
  const auto check_refused = [&](const std::string& conditions, const std::string& cause) {
    BOOST_TEST(restored(conditions) == 0);
    BOOST_TEST(std::exchange(said, "").find(cause) != std::string::npos, cause);
  };
  check_refused("others", "other settings");
  for (std::streamoff at = 0; at < static_cast<std::streamoff>(fs::file_size(file)); ++at) {
    const auto flip = [&] {
      std::fstream stream(file, std::ios::in | std::ios::out | std::ios::binary);
      const int byte = stream.seekg(at).get();
      stream.seekp(at).put(static_cast<char>(byte ^ 1));
    };
    flip();
    check_refused("these", "is damaged");
    flip();
  }
  BOOST_TEST(restored() == 1);
  for (const std::uintmax_t size : {fs::file_size(file) - 1, std::uintmax_t{3}, std::uintmax_t{0}}) {
    fs::resize_file(file, size);
    check_refused("these", "is damaged");
  }
  fs::remove(file);
  check_refused("these", "is missing");
}

BOOST_AUTO_TEST_CASE(a_folder_that_cannot_be_written_is_reported_once) {
  fs::remove(folder.path());
  std::ofstream(folder.path()) << "a user's file";
  state = [this](Archive& archive) { archive(value); };
  TaskCheckpoint checkpoint = begin();
  work(checkpoint, 5, 2);
  BOOST_TEST(said.rfind("warning: cannot write a checkpoint") == 0U);
  folder.tidy();
  BOOST_TEST(fs::file_size(folder.path()) == 13U);
}

BOOST_AUTO_TEST_SUITE_END()
