#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/studies/study.hpp"

// What the master and the workers send each other.
namespace spinodal::sweep {

struct CheckpointOrders {
  std::string folder;                 ///< empty for none
  std::vector<std::string> expected;  ///< the files that earlier runs left
  double seconds_left = kInfinity;    ///< to the run's deadline
};

struct Briefing {
  Job job;
  int threads = 1;
  CheckpointOrders checkpoints;
};

std::string pack_briefing(const Job& job, int threads, const CheckpointOrders& checkpoints = {});
Briefing unpack_briefing(std::string_view bytes);

std::string pack_batch(std::span<const Task> tasks);
std::vector<Task> unpack_batch(std::string_view bytes);

/// The result of a batch is one of these for each task, up to the first that was not finished.
struct Reply {
  double seconds = 0;
  std::string_view failure;
  std::string_view rows;
  std::string_view checkpoint;  ///< its file, if it had one
};

void pack_reply(Packer& packer, const Reply& reply);
Reply unpack_reply(Unpacker& unpacker);

/// Puts the rows of an Answer in their tables.
void unpack_rows(std::string_view rows, Results& results);

}  // namespace spinodal::sweep
