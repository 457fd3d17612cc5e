#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spinodal::cli {

/// Seconds from "90s", "1.5h", "1h30m", "2d", "01:30:00" or "2-12:00:00". "90" and "1:30" are refused, since Slurm
/// and most people read them differently. Throws an InputError that names `option`.
double parse_duration(std::string_view text, std::string_view option = "--time-limit");

/// Seconds from any of Slurm's forms: M, M:S, H:M:S, D-H, D-H:M and D-H:M:S.
std::optional<double> parse_slurm_time(std::string_view text);

/// To two or three digits: "0.4 s", "45 s", "12 min", "3.5 h", "2.1 days".
std::string format_duration(double seconds);

/// As D-HH:MM:SS or HH:MM:SS, rounded up.
std::string format_slurm_time(double seconds);

}  // namespace spinodal::cli
