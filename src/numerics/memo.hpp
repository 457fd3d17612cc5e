#pragma once

#include <map>
#include <mutex>

namespace spinodal {

/// Remembers the values of a pure function, for all threads. It starts afresh when it is full.
template <class Key, class Value>
class Memo {
 public:
  template <class Function>
  Value get(const Key& key, const Function& compute) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = values_.find(key); found != values_.end()) return found->second;
    if (values_.size() == kCapacity) values_.clear();
    return values_.emplace(key, compute()).first->second;
  }

 private:
  static constexpr std::size_t kCapacity = 2048;

  std::mutex mutex_;
  std::map<Key, Value> values_;
};

}  // namespace spinodal
