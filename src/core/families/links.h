// Links: increasing functions H that carry an outcome to a normal latent variable.
#ifndef TRAJMIX_FAMILIES_LINKS_H
#define TRAJMIX_FAMILIES_LINKS_H

#include "core/families/cell.h"

namespace trajmix {
namespace {

// A Link is built from its parameters, and is called with a function that gives each datum. The
// result has H's `value` and `slope`, and the derivatives of H and log H' in each parameter.

// Increasing functions, weighted by the squares of the parameters. Data: the value of each, and
// then the slope of each.
class BasisLink {
 public:
  template <typename Data>
  struct Point {
    TRAJMIX_INLINE Point(const BasisLink& link, Data data) : link_(link), data_(data) {
      for (int j = 0; j < link.size_; ++j) {
        value += link.root_[j] * link.root_[j] * data(j);
        slope += link.root_[j] * link.root_[j] * data(link.size_ + j);
      }
      // A new value where the fitted link is flat says nothing about the class.
      slope = max(slope, all(1e-18));
      inverse_ = 1 / slope;
    }

    TRAJMIX_INLINE Vec of_value(int j) const { return 2 * link_.root_[j] * data_(j); }
    TRAJMIX_INLINE Vec of_log_slope(int j) const {
      return 2 * link_.root_[j] * data_(link_.size_ + j) * inverse_;
    }

    Vec value{};
    Vec slope{};

   private:
    const BasisLink& link_;
    Data data_;
    Vec inverse_;
  };

  TRAJMIX_INLINE BasisLink(const double* parameters, int size) : root_(parameters), size_(size) {}

  template <typename Data>
  TRAJMIX_INLINE Point<Data> operator()(Data data) const {
    return {*this, data};
  }

 private:
  const double* root_;
  int size_;
};

// scale * ((1 / a + 1 / b) F(x) - 1 / a), with F the distribution function of a beta(a, b). Unlike
// F it has a limit as a shape goes to zero. The parameters are the logs of the scale and of what a
// and b have above kLeastShape. Data: x, log(x) and log(1 - x).
class BetaLink {
 public:
  struct Point {
    TRAJMIX_INLINE Vec of_value(int j) const { return value_slopes[j]; }
    TRAJMIX_INLINE Vec of_log_slope(int j) const { return log_slopes[j]; }

    Vec value;
    Vec slope;
    Vec value_slopes[3];
    Vec log_slopes[3];
  };

  BetaLink(const double* parameters, int /*size*/)
      : scale_(std::exp(parameters[0])),
        shape_{kLeastShape + std::exp(parameters[1]), kLeastShape + std::exp(parameters[2])},
        terms_(static_cast<int>(std::min<double>(kMostTerms, needed_terms()))) {
    const LogGamma both(all(shape_[0] + shape_[1]));
    log_beta_ = needed_terms() <= kMostTerms ? -both.value[0] : std::nan("");
    for (int side = 0; side < 2; ++side) {
      const LogGamma own(all(shape_[side]));
      log_beta_ += own.value[0];
      digamma_[side] = own.slope[0] - both.slope[0];
      expand(side);
    }
  }

  template <typename Data>
  TRAJMIX_INLINE Point operator()(Data data) const {
    const Vec x = data(0);
    const auto is_upper = x > 0.5;
    const Vec near = min(x, 1 - x);
    Vec sums[3]{};
    for (int n = terms_ - 1; n >= 0; --n) {
      TRAJMIX_UNROLL for (int j = 0; j < 3; ++j) {
        sums[j] = sums[j] * near + (is_upper ? all(series_[n][1][j]) : all(series_[n][0][j]));
      }
    }
    const double height = scale_ * (1 / shape_[0] + 1 / shape_[1]);
    const Vec front = exp(shape_[0] * data(1) + shape_[1] * data(2) - log_beta_);
    const Vec signed_front = is_upper ? -front : front;
    const Vec below = (is_upper ? all(1) : Vec{}) + signed_front * sums[0];
    Point point;
    point.value = height * below - scale_ / shape_[0];
    point.slope = max(height * front / max(x * (1 - x), all(1e-18)), all(1e-18));
    point.value_slopes[0] = point.value;
    point.log_slopes[0] = all(1);
    for (int side = 0; side < 2; ++side) {
      // Derivatives in the log of the shape, of which the parameter moves this share.
      const double share = 1 - kLeastShape / shape_[side];
      const double fall = scale_ / shape_[side];
      const Vec of_front = shape_[side] * (data(1 + side) - digamma_[side]);
      const Vec of_below = signed_front * (of_front * sums[0] + sums[1 + side]);
      point.log_slopes[1 + side] = share * (of_front - fall / height);
      point.value_slopes[1 + side] =
          share * (height * of_below - fall * (side == 0 ? below - 1 : below));
    }
    return point;
  }

 private:
  // Smaller ones would cost digits. R has the same constant.
  static constexpr double kLeastShape = 1e-4;
  // Enough for shapes of up to about 200.
  static constexpr int kMostTerms = 448;

  double needed_terms() const {
    const double most = std::max(shape_[0], shape_[1]);
    return 46 + most + 12 * std::sqrt(most);
  }

  // The area of the tail on one side is x^a (1 - x)^b / B(a, b) times a power series in its width.
  // Each coefficient comes with its derivatives in log a and log b.
  void expand(int side) {
    const double own = shape_[side];
    const double total = shape_[0] + shape_[1];
    double coefficient = 1 / own;
    double of_total = 0;
    double of_own = -1 / own;
    for (int n = 0; n < terms_; ++n) {
      series_[n][side][0] = coefficient;
      series_[n][side][1 + side] = coefficient * own * (of_total + of_own);
      series_[n][side][2 - side] = coefficient * shape_[1 - side] * of_total;
      coefficient *= (total + n) / (own + 1 + n);
      of_total += 1 / (total + n);
      of_own -= 1 / (own + 1 + n);
    }
  }

  double scale_;
  double shape_[2];
  int terms_;
  double log_beta_;
  double digamma_[2];
  double series_[kMostTerms][2][3];
};

// H(y) is normal around the predictor, with a standard deviation of 1. The extras are the link's.
template <typename Link>
class LinkedNormal {
 public:
  TRAJMIX_INLINE explicit LinkedNormal(const FamilyRows& rows)
      : link_(rows.extra, rows.extras), size_(rows.extras) {}

  TRAJMIX_INLINE void operator()(const Cell& cell) const {
    const auto point = link_([&cell](int column) { return cell.data(column); });
    const Vec residual = point.value - cell.eta(0);
    cell.density(normal_log_density(residual), point.slope);
    cell.slope(0, residual, all(1));
    for (int j = 0; j < size_; ++j) {
      const Vec moved = point.of_value(j);
      const Vec stretched = point.of_log_slope(j);
      cell.slope(1 + j, stretched - residual * moved, moved * moved + stretched * stretched);
    }
  }

  // On the latent scale.
  static double draw(const Draw& at, Random& random) { return at.eta[0] + random.normal(); }

 private:
  Link link_;
  int size_;
};

}  // namespace
}  // namespace trajmix

#endif
