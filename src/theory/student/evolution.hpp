#pragma once

#include "theory/student/equations.hpp"
#include "theory/student/flow.hpp"

namespace spinodal::student {

/// The equations as a flow, in coordinates that keep their digits from no information to exact recovery. For each
/// factor they are the logarithms of the rest over gain^2 Q, of m / q, of v over the rescaled error, and of w; then
/// those of what EM learns. A matched student has 0 for the second and the third, so no step takes it off the Nishimori
/// line. With a known matrix in Gaussian noise only D and V matter, and they stand for the first three.
class Evolution final : public Flow {
 public:
  /// Where a flow has arrived.
  enum class Limit {
    none,
    exact,      ///< neither side has any noise, and the error vanishes
    symmetric,  ///< w vanishes
    runaway,    ///< a variance grows without bound
  };

  explicit Evolution(Equations equations);

  const Equations& equations() const { return equations_; }

  Point encode(const State& state) const;
  State decode(const Point& y) const;
  Limit limit(const State& state) const;

  Point drift(const Point& y) const override;
  double damping() const override { return equations_.damping(); }
  Point partway(const Point& y, const Point& next, double share) const override;
  std::vector<Point> directions(const Point& y) const override;
  bool arrived(const Point& y) const override { return limit(decode(y)) != Limit::none; }

 private:
  /// What is added to a factor's numbers before their logarithms are taken, since anything far smaller has no effect.
  struct Offsets {
    double rest;  ///< over gain^2 Q
    double v;
  };

  void encode(const Overlaps& factor, const Offsets& offsets, Point& y) const;
  const double* decode(const double* y, const Offsets& offsets, Overlaps& factor) const;

  Equations equations_;
  State origin_;
  bool known_;
  bool error_only_;  ///< D and V are the coordinates
  bool learns_rho_;
  Offsets x_offsets_;
  Offsets f_offsets_;
};

/// Without noise on either side, errors under this share of the second moment count as exact recovery.
inline constexpr double kExactError = 1e-13;

}  // namespace spinodal::student
