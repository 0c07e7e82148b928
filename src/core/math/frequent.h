// Finds the values that repeat in a long sequence, in bounded memory.
#ifndef TRAJMIX_MATH_FREQUENT_H
#define TRAJMIX_MATH_FREQUENT_H

#include <cstdint>
#include <functional>
#include <vector>

namespace trajmix {

struct Frequent {
  // For each item, the number of its key among the frequent ones, or -1.
  std::vector<int> number;
  // For each frequent key, the first item that has it.
  std::vector<int> first;
};

// Up to `most` keys that occur at least `least` times. One that first comes after many thousands of
// others is missed.
Frequent find_frequent(int items, const std::function<std::uint64_t(int)>& key, int least,
                       int most);

}  // namespace trajmix

#endif
