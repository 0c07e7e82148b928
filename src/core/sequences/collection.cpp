#include "core/sequences/collection.h"

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace trajmix::sequences {
namespace {

int common_prefix(Sequence a, Sequence b) {
  const int* end = a.states + std::min(a.length, b.length);
  return static_cast<int>(std::mismatch(a.states, end, b.states).first - a.states);
}

bool precedes(Sequence a, Sequence b) {
  return std::lexicographical_compare(a.states, a.states + a.length, b.states, b.states + b.length);
}

}  // namespace

Collection::Collection(const int* codes, int subjects, int periods)
    : periods_(periods),
      states_(static_cast<std::size_t>(subjects) * periods),
      lengths_(subjects),
      distinct_of_(subjects) {
  for (std::ptrdiff_t i = 0; i < subjects; ++i) {
    int length = 0;
    for (; length < periods; ++length) {
      const int code = codes[i + static_cast<std::ptrdiff_t>(length) * subjects];
      if (code <= 0) break;
      states_[i * periods + length] = code - 1;
    }
    lengths_[i] = length;
    longest_ = std::max(longest_, length);
  }
  find_distinct();
}

Sequence Collection::of_subject(int subject) const {
  return {states_.data() + static_cast<std::ptrdiff_t>(subject) * periods_, lengths_[subject]};
}

void Collection::find_distinct() {
  std::vector<int> order(subjects());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [this](int a, int b) { return precedes(of_subject(a), of_subject(b)); });
  std::vector<int> leader_of(subjects());
  for (const int subject : order) {
    const Sequence sequence = of_subject(subject);
    const int shared = sorted_.empty() ? 0 : common_prefix(of_subject(sorted_.back()), sequence);
    // What sorts after a sequence cannot be a shorter prefix of it.
    if (sorted_.empty() || shared < sequence.length) {
      sorted_.push_back(subject);
      shared_prefix_.push_back(shared);
    }
    leader_of[subject] = sorted_.back();
  }
  for (int subject = 0; subject < subjects(); ++subject) {
    const bool is_leader = leader_of[subject] == subject;
    distinct_of_[subject] = is_leader ? size() : distinct_of_[leader_of[subject]];
    if (is_leader) first_subject_.push_back(subject);
  }
  for (int& leader : sorted_) leader = distinct_of_[leader];
}

}  // namespace trajmix::sequences
