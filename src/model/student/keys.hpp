#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/key.hpp"

// The keys of [student]. Each is named student_rho and so on, and may be written student.rho. Parameters::student holds
// those that are given, by their short names.
namespace spinodal {

inline constexpr std::string_view kStudentPrefix = "student_";

// The priors that only a student can have, and the word that `parisi` takes.
inline constexpr const char* kSpherical = "spherical";
inline constexpr const char* kPenalty = "penalty";
inline constexpr const char* kEquilibrium = "equilibrium";

/// In the order of a grid's axes.
const std::vector<Key>& student_keys();

/// Whether a name lies under `student`, be it that of a key or not.
bool names_the_student(std::string_view name);

/// The key of a name that lies there. Throws InputError.
const Key& student_key(std::string_view name);

/// Without the prefix.
std::string short_name(const Key& key);

/// What is given, or else the teacher's value or the default. NaN for a term or a step of breaking that is not there.
Value student_value(const Parameters& parameters, const Key& key);

Parameters without_student(Parameters parameters);

/// Lines for --help.
std::string student_keys_help();

}  // namespace spinodal
