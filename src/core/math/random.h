// Random numbers that depend on a seed and a task number alone, never on a thread or a platform.
#ifndef TRAJMIX_MATH_RANDOM_H
#define TRAJMIX_MATH_RANDOM_H

#include <cmath>
#include <cstdint>

namespace trajmix {

// The SplitMix64 finaliser of Steele, Lea and Flood (2014).
inline std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31U);
}

// The standard library's distributions differ between compilers, so they are not used.
class Random {
 public:
  Random(std::uint64_t seed, std::uint64_t task) : state_(scramble(scramble(seed + 1) + task)) {}

  // Strictly between 0 and 1.
  double uniform() {
    state_ += 0x9e3779b97f4a7c15ULL;
    return (static_cast<double>(scramble(state_) >> 12U) + 0.5) * 0x1p-52;
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(6.283185307179586 * uniform());
  }

  double logistic() { return std::log(1 / uniform() - 1); }
  // With a scale of 1.
  double gamma(double shape);
  double beta(double a, double b);
  double binomial(double trials, double chance);
  double poisson(double mean);

  int below(int count) { return static_cast<int>(uniform() * count); }

  // An index drawn with probability proportional to weight(index).
  template <typename Weight>
  int pick(int count, Weight weight) {
    double total = 0;
    for (int i = 0; i < count; ++i) total += weight(i);
    double left = uniform() * total;
    for (int i = 0; i < count - 1; ++i) {
      left -= weight(i);
      if (left < 0) return i;
    }
    return count - 1;
  }

 private:
  std::uint64_t state_;
};

}  // namespace trajmix

#endif
