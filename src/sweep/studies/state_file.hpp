#pragma once

#include <filesystem>
#include <string>

#include "learn/checkpoint.hpp"
#include "sweep/results/checkpoints.hpp"

// A checkpoint's file: the task's progress as text, a hash of the conditions, the state, and a hash of the state.
namespace spinodal::sweep {

/// Replaces the file in one step. `conditions` is all that must be the same for the state to be
/// of use, beside the program itself. Throws std::system_error.
void save_state(const std::filesystem::path& file, const TaskProgress& progress, const std::string& conditions,
                const Persist& state);

enum class Loading { done, missing, damaged, outdated };

/// The state is touched only if the file is sound.
Loading load_state(const std::filesystem::path& file, const std::string& conditions, const Persist& state);

double state_bytes(const Persist& state);

}  // namespace spinodal::sweep
