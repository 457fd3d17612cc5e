#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/key.hpp"
#include "spinodal/parameters.hpp"

// The priors and activations that a user defines. Each of their numbers is a key of its own, with the dotted name that
// it has in a job and its place in a list: priors.mine.weights.0, activations.mine.kind, activations.mine.gain.
namespace spinodal {

inline constexpr std::size_t kMostParts = 64;   ///< of a mixture
inline constexpr std::size_t kMostSteps = 256;  ///< of an activation

/// Whether a name lies under `priors` or `activations`, be it that of a key or not.
bool names_a_definition(std::string_view name);

/// Whether that name, such as priors.mine.weights, stands for a list, whose items are keys.
bool names_a_list(std::string_view name);

/// The key of a name that lies there. Throws InputError.
const Key& definition_key(std::string_view name);

/// Those of all that the parameters define, used or not.
std::vector<Key> definition_keys(const Parameters& parameters);

/// NaN for an item beyond the end of its list.
Value get_definition(const Parameters& parameters, std::string_view name);

/// Adds the definition, or lengthens its list with NaN, if need be.
void set_definition(Parameters& parameters, std::string_view name, const Value& value);

/// Throws KeyError unless each definition, used or not, makes sense as a whole. Its numbers must be in their ranges.
void check_definitions(const Parameters& parameters);

/// Whether the model depends on that key of a definition: a key names the definition, and its kind has that member.
bool in_use(const Key& key, const Parameters& parameters);

/// Lines for --help.
std::string definitions_help();

/// Without the definitions that no key names.
Parameters without_unused(Parameters parameters);

}  // namespace spinodal
