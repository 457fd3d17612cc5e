#pragma once

#include <string>

#include "sweep/results/resume.hpp"
#include "sweep/schedule/sweep.hpp"
#include "sweep/studies/study.hpp"

namespace spinodal::sweep {

/// A job with its stored results and the tasks that are left. Both running and planning start from it.
struct Agenda {
  /// Writes nothing. Throws InputError, as Sweep's constructor does.
  Agenda(Job job, SweepOptions options);
  Agenda(const Agenda&) = delete;
  Agenda& operator=(const Agenda&) = delete;

  Task task(const Ticket& ticket) const { return {ticket, pending_cells(study(ticket), ticket.index, results)}; }
  const Study& study(const Ticket& ticket) const { return *studies.at(ticket.study); }

  /// Of the finished file, and of rank 0 beside its own task. Traces are taken to be as long as they can be.
  double file_bytes() const;
  double master_bytes() const;

  /// As Sweep::require_memory().
  void require_memory(double bytes, int ranks_on_host) const;

  const Job job;
  const SweepOptions options;
  const Studies studies;
  Results results;
  Stored stored = Stored::nothing;
  Queue queue;
};

}  // namespace spinodal::sweep
