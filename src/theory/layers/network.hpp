#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "spinodal/parameters.hpp"
#include "theory/channel_table.hpp"
#include "theory/layers/hidden_table.hpp"
#include "theory/prior_table.hpp"
#include "theory/system.hpp"

namespace spinodal {

/// Which parts of a state are at a limit.
struct Regime {
  bool trivial = false;  ///< the data tell nothing
  int exact_layers = 0;  ///< counted from Y inward
  int divergence = 0;    ///< how many of those fit real numbers exactly, each of which makes the free entropy infinite

  bool operator==(const Regime&) const = default;
};

/// State evolution and the free entropy of a model with hidden layers (docs/layers.md, "Prediction"). The *control* is
/// alpha if every matrix is known, and pi otherwise. There is a ratio for the input of each layer, from Y inward, and
/// then one for each class of rows of each matrix that is not known.
///
/// Two changes that are far too small to alter a digit make the fixed points one smooth curve: every signal-to-noise
/// ratio gets a faint floor, and so does every noise variance. A continuous transition then becomes a long run at
/// a constant control, and the middle of that run separates two regimes.
class Network final : public System {
 public:
  /// What is known of one layer.
  struct LayerState {
    Risk input;             ///< less its mean over the samples, which tells only the row sums of F
    std::array<Risk, 2> f;  ///< for each class of rows
    std::array<double, 2> m_hat;
  };
  using State = std::vector<LayerState>;

  explicit Network(const Parameters& parameters);

  std::size_t depth() const { return layers_.size(); }

  /// Everything known of the outer `informed` layers, and nothing of the others.
  LogPoint start(std::size_t informed, double control) const;

  std::vector<double> step(LogSnrs snrs, double control) const override { return snrs_from(state(snrs), control); }
  double roughness() const override;
  Errors errors(LogSnrs snrs) const override { return errors(state(snrs)); }

  /// Per R^2, up to a constant: the outer layer's Psi, and s E / 2 - I(s) for each entry of each input and matrix.
  double free_entropy(LogSnrs snrs, double control) const override;

  State state(LogSnrs snrs) const;

  /// One step in the order of AMP: m_hat goes inward through all the layers before any is updated. Returns the log
  /// snrs.
  std::vector<double> iterate(State& state, double control) const;

  /// The state with `overlap` times each second moment as its overlap, or with what is known without data if that
  /// is more.
  State with_overlap(double overlap) const;

  Errors errors(const State& state) const;
  Regime regime(LogSnrs snrs) const;

 private:
  /// Rows of a layer's matrix that are treated alike.
  struct Rows {
    double share = 1;
    std::optional<std::size_t> index;  ///< among the ratios; none if the matrix is known
  };

  struct Layer {
    double outputs;  ///< over R
    double inputs;
    double delta;  ///< of a hidden layer
    double copy_snr;
    double mean_power;  ///< the mean square of its input's mean over the samples
    std::shared_ptr<const PriorTable> f_prior;
    std::optional<HiddenTable> hidden;  ///< of its output; none for the outermost layer
    std::vector<Rows> rows;
  };

  /// The mean square of what that mean adds to the product, and of all that is known of the product.
  double offset(std::size_t k) const { return layers_[k].mean_power * layers_[k].f_prior->second_moment(); }
  double overlap_of_z(std::size_t k, const LayerState& layer, std::size_t c) const {
    return offset(k) + layer.input.overlap * layer.f[c].overlap;
  }

  /// Fills in what follows for a layer's output, given its input and matrix. Returns the risk of a hidden output.
  Risk respond(std::size_t k, LayerState& layer, double output_snr) const;

  /// s = (outputs / inputs) m_F m_hat for the input of layer k, and s - 1/eta = (pi / inputs) m_input m_hat for its
  /// matrix.
  double input_snr(std::size_t k, const LayerState& layer, double control) const;
  std::vector<double> snrs_from(const State& state, double control) const;
  std::size_t exact_layers(const State& state) const;
  double outputs(std::size_t k, double control) const { return k == 0 && known_ ? control : layers_[k].outputs; }
  double pi(double control) const { return known_ ? pi_ : control; }

  bool known_;
  double pi_;
  std::size_t size_ = 0;
  std::size_t noiseless_layers_;
  std::shared_ptr<const PriorTable> x_prior_;
  std::vector<ChannelTable> channels_;  ///< for each class of the rows of Y
  std::vector<Layer> layers_;           ///< from Y inward
};

}  // namespace spinodal
