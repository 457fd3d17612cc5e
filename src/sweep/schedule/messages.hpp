#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/studies/study.hpp"

// What the master and the workers send each other. All ranks run the same build.
namespace spinodal::sweep {

struct Briefing {
  std::string job_name;
  std::string job_text;
  std::vector<std::vector<std::string>> programs;  ///< of each algorithm; no words for a built-in one
  std::vector<std::string> revisions;
  int threads = 1;
  std::string checkpoint_folder;         ///< empty for none
  std::vector<std::string> checkpoints;  ///< the files that earlier runs left
  double seconds_left = kInfinity;       ///< to the run's deadline

  static Briefing of(const Job& job, int threads);
  Job job() const;

  void persist(Archive& archive) {
    archive(job_name, job_text, programs, revisions, threads, checkpoint_folder, checkpoints, seconds_left);
  }
};

using Batch = std::vector<Task>;

/// For each task of a batch, up to the first that was not finished.
using Answers = std::vector<Answer>;

template <class Message>
std::string pack(Message message) {
  std::size_t total = 0;
  Archive([&](const char* /*data*/, std::ptrdiff_t size) { total += static_cast<std::size_t>(size); })(message);
  std::string bytes;
  bytes.reserve(total);
  Archive([&](const char* data, std::ptrdiff_t size) { bytes.append(data, size); })(message);
  return bytes;
}

template <class Message>
Message unpack(std::string_view bytes) {
  Message message;
  Archive([&](char* data, std::ptrdiff_t size) {
    if (size > std::ssize(bytes))
      throw std::runtime_error("a message between ranks is cut short; do all run one build?");
    bytes.remove_prefix(bytes.copy(data, size));
  })(message);
  return message;
}

}  // namespace spinodal::sweep
