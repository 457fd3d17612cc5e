#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <vector>

namespace spinodal {

/// A slow, smooth function as a piecewise polynomial, which goes on as a straight line outside [low, high].
/// Each panel of a fixed grid is fitted when it is first needed, so no value depends on the order of calls.
class Table {
 public:
  /// `tolerance` is relative to the largest value on a piece, or to `scale` if that is larger.
  Table(std::function<double(double)> function, double low, double high, double tolerance, double scale = 1);

  /// Throws std::runtime_error where the function is too rough to fit.
  double operator()(double x) const;

 private:
  static constexpr std::size_t kTerms = 20;

  struct Piece {
    double end;
    double centre;
    double inverse_half_width;
    std::array<double, kTerms> powers;  ///< coefficients, in a variable that runs from -1 to 1
  };

  struct Panel {
    std::atomic<bool> ready = false;
    std::vector<Piece> pieces;
  };

  double inside(double x) const;
  void fill(std::size_t panel) const;
  void fit(double from, double to, double coarser_error, std::vector<Piece>& pieces) const;

  std::function<double(double)> function_;
  double low_;
  double high_;
  double tolerance_;
  double scale_;
  mutable std::vector<Panel> panels_;
  double panels_per_unit_;
  mutable std::mutex mutex_;
};

}  // namespace spinodal
