#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/studies/study.hpp"

// What the master and the workers send each other.
namespace spinodal::sweep {

struct Briefing {
  Job job;
  int threads = 1;
};

std::string pack_briefing(const Job& job, int threads);
Briefing unpack_briefing(std::string_view bytes);

std::string pack_batch(std::span<const Task> tasks);
std::vector<Task> unpack_batch(std::string_view bytes);

/// The result of a batch is one of these for each task, up to the first that was not finished.
struct Reply {
  double seconds = 0;
  std::string_view failure;
  std::string_view rows;
};

void pack_reply(Packer& packer, const Reply& reply);
Reply unpack_reply(Unpacker& unpacker);

/// Puts the rows of an Answer in their tables.
void unpack_rows(std::string_view rows, Results& results);

}  // namespace spinodal::sweep
