#pragma once

namespace spinodal::amp {

/// How a step departs from Bayes-optimal AMP, which has the values given here. Its fixed points are riddled with
/// dictionaries that fit their own samples too well; these departures smooth them away.
struct Temper {
  double heat = 0;       ///< the least noise to assume, as a share of the power of Z
  double density = 1;    ///< multiplies the share of non-zero entries of X
  double power = 1;      ///< multiplies the second moment of X
  double reaction = 1;   ///< multiplies the term that takes a sample's own pull on the atoms out of its field
  double trust = 1;      ///< multiplies the precision A that the atoms give X
  double doubt = 1;      ///< multiplies the variances of F
  double whitening = 0;  ///< the prior variance of a row of F follows the data's power in that row, to this power
  double momentum = 0;   ///< F moves on by this many times its recent update
};

/// A path from one temper to another.
struct Cooling {
  Temper hot;
  Temper cold;
  double delay = 1;  ///< at time t, the share t^delay of the path is behind

  /// For a time from 0 to 1. The whitening and the momentum stay those of `hot`.
  Temper at(double time) const;
};

}  // namespace spinodal::amp
