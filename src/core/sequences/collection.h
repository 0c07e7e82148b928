// State sequences, with each distinct one held once.
#ifndef TRAJMIX_SEQUENCES_COLLECTION_H
#define TRAJMIX_SEQUENCES_COLLECTION_H

#include <vector>

namespace trajmix::sequences {

// States are numbered from 0.
struct Sequence {
  const int* states;
  int length;
};

// Distinct sequences are numbered in the order of their first subjects.
class Collection {
 public:
  // `codes` has a column for each period. States count from 1, and 0 follows the end of a sequence.
  Collection(const int* codes, int subjects, int periods);

  int subjects() const { return static_cast<int>(distinct_of_.size()); }
  int size() const { return static_cast<int>(first_subject_.size()); }
  int longest() const { return longest_; }
  Sequence operator[](int distinct) const { return of_subject(first_subject_[distinct]); }
  int distinct_of(int subject) const { return distinct_of_[subject]; }
  int first_subject(int distinct) const { return first_subject_[distinct]; }
  // The distinct sequences as a dictionary would list them.
  const std::vector<int>& sorted() const { return sorted_; }
  // How many states the sequence at this place in sorted() shares with the start of the last.
  int shared_prefix(int place) const { return shared_prefix_[place]; }

 private:
  Sequence of_subject(int subject) const;
  void find_distinct();

  int periods_;
  int longest_ = 0;
  std::vector<int> states_;
  std::vector<int> lengths_;
  std::vector<int> distinct_of_;
  std::vector<int> first_subject_;
  std::vector<int> sorted_;
  std::vector<int> shared_prefix_;
};

}  // namespace trajmix::sequences

#endif
