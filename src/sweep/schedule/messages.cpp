#include "sweep/schedule/messages.hpp"

#include "sweep/job/job_algorithms.hpp"

namespace spinodal::sweep {

Briefing Briefing::of(const Job& job, int threads) {
  Briefing briefing{.job_name = job.name, .job_text = job.text, .threads = threads};
  for (const auto& [name, entry] : job.algorithms) {
    briefing.programs.push_back(entry.located);
    briefing.revisions.push_back(entry.algorithm.method.revision);
  }
  return briefing;
}

Job Briefing::job() const {
  Job job = reparse_job(job_text, job_name);
  for (std::size_t k = 0; auto& [name, entry] : job.algorithms) {
    if (!programs.at(k).empty()) attach_program(entry, programs[k], revisions.at(k));
    ++k;
  }
  return job;
}

}  // namespace spinodal::sweep
