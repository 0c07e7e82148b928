#include "core/math/frequent.h"

#include <algorithm>
#include <numeric>

#include "core/math/random.h"

namespace trajmix {
namespace {

constexpr int kMostCandidates = 1 << 15;

// Numbers keys as they come. std::unordered_map would take longer than a small fit.
class Candidates {
 public:
  explicit Candidates(int items) {
    std::size_t slots = 16;
    while (slots < 4 * static_cast<std::size_t>(std::min(items, kMostCandidates))) slots *= 2;
    slots_.assign(slots, -1);
  }

  // -1 for a new key once there is no room.
  int number(std::uint64_t key) {
    std::size_t slot = scramble(key) & (slots_.size() - 1);
    while (slots_[slot] >= 0 && keys_[slots_[slot]] != key) slot = (slot + 1) & (slots_.size() - 1);
    if (slots_[slot] < 0 && keys_.size() < kMostCandidates) {
      slots_[slot] = static_cast<int>(keys_.size());
      keys_.push_back(key);
    }
    return slots_[slot];
  }

 private:
  std::vector<int> slots_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace

Frequent find_frequent(int items, const std::function<std::uint64_t(int)>& key, int least,
                       int most) {
  Candidates candidates(items);
  Frequent result{std::vector<int>(items), {}};
  std::vector<int> first;
  std::vector<int> count;
  for (int item = 0; item < items; ++item) {
    const int number = result.number[item] = candidates.number(key(item));
    if (number == static_cast<int>(first.size())) {
      first.push_back(item);
      count.push_back(0);
    }
    if (number >= 0) ++count[number];
  }
  std::vector<int> order(count.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&count](int a, int b) { return count[a] > count[b]; });
  std::vector<int> kept(count.size(), -1);
  for (const int candidate : order) {
    if (count[candidate] < least || static_cast<int>(result.first.size()) == most) break;
    kept[candidate] = static_cast<int>(result.first.size());
    result.first.push_back(first[candidate]);
  }
  for (int& number : result.number) number = number < 0 ? -1 : kept[number];
  return result;
}

}  // namespace trajmix
