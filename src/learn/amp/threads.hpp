#pragma once

#include <algorithm>

#include "learn/amp/panels.hpp"
#include "learn/method.hpp"

namespace spinodal::amp {

/// The pool's threads share out the samples, so each product runs on one.
class OneBlasThread {
 public:
  explicit OneBlasThread(int threads) : threads_(threads) {
    if (threads_ > 1) set_blas_threads(1);
  }
  ~OneBlasThread() {
    if (threads_ > 1) set_blas_threads(threads_);
  }

 private:
  int threads_;
};

/// More threads than this would each have too little to do between two meetings.
inline int useful_threads(const Lesson& lesson) {
  constexpr Index kLeastProductsEach = Index{1} << 20;
  const Matrix& y = lesson.seen.y;
  const Index most = std::min(y.size() * lesson.seen.atoms / kLeastProductsEach, y.cols() / kLaneMultiple);
  return static_cast<int>(std::clamp<Index>(most, 1, lesson.threads));
}

}  // namespace spinodal::amp
