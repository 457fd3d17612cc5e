#include "learn/amp/temper.hpp"

#include <cmath>
#include <initializer_list>

namespace spinodal::amp {

Temper Cooling::at(double time) const {
  const double share = std::pow(time, delay);
  Temper now = hot;
  for (double Temper::*part :
       {&Temper::heat, &Temper::density, &Temper::power, &Temper::reaction, &Temper::trust, &Temper::doubt}) {
    if (cold.*part != hot.*part) now.*part *= std::pow(cold.*part / hot.*part, share);
  }
  return now;
}

}  // namespace spinodal::amp
