#pragma once

#include "learn/archive.hpp"

namespace spinodal::sparse {

/// Data = atoms codes + residual, with atoms of unit length and a residual of 0 where the data is unseen.
struct Fit {
  Matrix atoms;
  Matrix codes;
  Matrix residual;

  void persist(Archive& archive) { archive(atoms, codes, residual); }
};

// Each update improves the atoms and keeps their length. None leaves a residual that can be relied on.

/// The method of optimal directions (Engan, Aase and Husoy, 1999): all atoms at once, by least squares.
void update_by_least_squares(Fit& fit);

/// K-SVD (Aharon, Elad and Bruckstein, 2006): each atom in turn with its non-zero codes, by one power step toward the
/// leading singular pair of what they are to explain.
void update_by_rank_one_fits(Fit& fit);

/// Block coordinate descent on the unit spheres (Mairal, Bach, Ponce and Sapiro, 2010), which leaves the codes, and so
/// their penalty, as they are.
void update_on_spheres(Fit& fit);

}  // namespace spinodal::sparse
