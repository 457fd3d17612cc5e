#pragma once

#include "learn/amp/engine.hpp"

namespace spinodal::amp {

/// The overlaps of the atoms, with each row weighted as AMP weights it, so that a strong direction of the data does not
/// make them all alike.
BasicMatrix<float> weighted_gram(const Engine& engine, const Summary& summary);

/// Points the atom along what explains most of the residuals of the samples whose X is least certain.
void renew_atom(Index atom, Engine& engine, const Summary& summary);

}  // namespace spinodal::amp
