#pragma once

#include <cstdint>
#include <vector>

#include "learn/adaptive/chain.hpp"

// The jumps that a chain could not make by itself.
namespace spinodal::adaptive {

/// Twins and idle atoms, up to `most` of them.
std::vector<Index> wasted_atoms(const Chain& chain, Index most);

/// Points each of these atoms at something that the worst-explained samples lack.
void renew_atoms(Chain& chain, const std::vector<Index>& atoms, const Random& random);

void remove_weakest_atom(Chain& chain);

/// Sorts the samples into classes by their directions, with a few steps of k-means.
void split_into_classes(Chain& chain, Index classes, std::uint64_t seed);

/// Makes an atom of mean square 1, and without negative entries if the model allows none.
void conform(std::span<double> atom, const Model& model);

}  // namespace spinodal::adaptive
