#pragma once

#include "learn/amp/temper.hpp"

/// The coolings of a search. Their numbers were tuned on planted Gauss-Bernoulli instances, by an evolution strategy.
namespace spinodal::amp {

/// For any model: more noise than there is, and then less.
inline constexpr Cooling kThermal{
    .hot = {.heat = 0.15, .reaction = 1.3, .doubt = 1.2, .whitening = 0.25, .momentum = 1}, .cold = {.heat = 0.01}};

/// Discrete sources freeze with a few of them mixed, and only a noise near the power of Z parts those again.
inline constexpr Cooling kMelting = [] {
  Cooling cooling = kThermal;
  cooling.hot.heat = 0.8;
  return cooling;
}();

/// Too few coefficients, at almost no noise. This draws the most from few samples.
inline constexpr Cooling kSparse{
    .hot = {.heat = 0.002,
            .density = 0.58,
            .power = 4.4,
            .reaction = 3.7,
            .doubt = 1.3,
            .whitening = 0.22,
            .momentum = 1.6},
    .cold = {.heat = 0.002, .density = 0.38, .reaction = 1.3, .trust = 1.08, .doubt = 1.15},
    .delay = 1.1};

/// Only the largest coefficients count. This finds the rough shape of a large dictionary soonest.
inline constexpr Cooling kBroad{.hot = {.heat = 0.011,
                                        .density = 0.74,
                                        .power = 4,
                                        .reaction = 2.5,
                                        .trust = 1.28,
                                        .doubt = 2.15,
                                        .whitening = 0.5,
                                        .momentum = 1.5},
                                .cold = {.heat = 0.005, .density = 0.7, .reaction = 1.3, .doubt = 1.1},
                                .delay = 4};

/// Enough to move the last few atoms of a locked dictionary, and too little to melt it.
inline constexpr Cooling kMild{
    .hot = {.heat = 0.014, .density = 0.55, .power = 1.9, .reaction = 1.4, .doubt = 1.1, .momentum = 1.25},
    .cold = {.heat = 0.002, .density = 0.48, .power = 0.5, .reaction = 1.4, .doubt = 1.1}};

/// A dictionary is judged at this temper.
inline constexpr Temper kSober{.heat = 0.002};

}  // namespace spinodal::amp
