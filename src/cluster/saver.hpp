#pragma once

#include <future>

#include "cluster/work.hpp"

namespace spinodal::cluster {

struct SaveOptions {
  double expected_seconds = 0;  ///< of the first save; later ones are measured
  double shortest_gap = 1;
  double cpu_share = 0.02;   ///< of rank 0's time that saving may take from computing
  double wall_share = 0.10;  ///< of the time that it may keep a shared file system busy
};

/// Runs Ledger::save() on a thread of its own, and knows when the next save is due.
class Saver {
 public:
  Saver(Ledger& ledger, const SaveOptions& options);

  /// The ledger holds something that the file does not. It is born so.
  void touch() { unsaved_ = true; }
  bool unsaved() const { return unsaved_; }
  bool due() const;
  void start();

  /// Whether a save is under way. Throws, once, what a save threw.
  bool running();

  /// How long the last save took.
  double seconds() const { return seconds_; }

 private:
  struct Cost {
    double wall;
    double cpu;
  };

  Ledger& ledger_;
  SaveOptions options_;
  bool unsaved_ = true;
  double seconds_;
  double due_at_;
  std::future<Cost> save_;
};

}  // namespace spinodal::cluster
