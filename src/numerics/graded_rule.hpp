#pragma once

#include <cstdint>
#include <vector>

namespace spinodal {

/// height exp(-x^2 / (2 width^2)).
struct Bell {
  double height;
  double width;
};

/// The midpoint rule on x > 0, in a variable that spends its nodes where the given bells cross one another. For even
/// functions of those bells it converges exponentially, and is good to about 1e-10.
class GradedRule {
 public:
  struct Node {
    double x;
    double weight;
  };

  /// No step is longer than `longest_step`, which may be infinite.
  GradedRule(const std::vector<Bell>& bells, double longest_step);

  /// Also the index of the first node above x.
  std::int64_t count_below(double x) const;

  /// The node of that index, from a guess below it. The node before plus its weight is a good one.
  Node node(std::int64_t index, double guess) const;

 private:
  /// Nodes that lie mostly within `span` of 0.
  struct Cluster {
    double nodes;
    double span;
  };

  struct Place {
    double u;      ///< nodes lie at u = 1/2, 3/2 and so on
    double slope;  ///< du / dx, which falls with x
  };

  Place place(double x) const;

  std::vector<Cluster> clusters_;
  double knee_;  ///< from here on there are nodes at every scale
  double least_slope_;
};

}  // namespace spinodal
