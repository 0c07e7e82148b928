#include "core/clusters/metrics.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/clusters/distances.h"

namespace trajmix {

namespace {

// From `point` to each of `others` from `first` on: `finish` of the sum of `term` over the
// absolute differences, and of their number.
template <class Term, class Finish>
void compare(const double* point, const Points& others, int first, double* out, Term term,
             Finish finish) {
  for (int other = first; other < others.count; ++other) {
    const double* values = others[other];
    double sum = 0;
    int known = 0;
    for (int j = 0; j < others.width; ++j) {
      const double difference = std::abs(point[j] - values[j]);
      if (std::isnan(difference)) continue;
      sum += term(difference);
      ++known;
    }
    *out++ = known == 0 ? std::numeric_limits<double>::infinity() : finish(sum, known, values);
  }
}

int count_shared_ones(const double* first, const double* second, int width) {
  int count = 0;
  for (int j = 0; j < width; ++j) count += static_cast<int>(first[j] + second[j] == 2);
  return count;
}

void distances_from(const Metric& metric, const double* point, const Points& others, int first,
                    double* out) {
  const auto run = [&](auto term, auto finish) {
    compare(point, others, first, out, term, finish);
  };
  const auto plain = [](double difference) { return difference; };
  const auto square = [](double difference) { return difference * difference; };
  const double width = others.width;
  const double power = metric.power;
  if (metric.name == "chord") {
    run(square, [](double sum, int, const double*) { return sum / 2; });
  } else if (metric.name == "gower") {
    run([](double difference) { return std::min(difference, 1.0); },
        [](double sum, int known, const double*) { return sum / known; });
  } else if (metric.name == "jaccard") {
    run(plain, [&](double sum, int, const double* values) {
      return sum == 0 ? 0 : sum / (sum + count_shared_ones(point, values, others.width));
    });
  } else if (power == 1) {
    run(plain, [=](double sum, int known, const double*) { return sum * width / known; });
  } else if (power == 2) {
    run(square,
        [=](double sum, int known, const double*) { return std::sqrt(sum * width / known); });
  } else {
    run([=](double difference) { return std::pow(difference, power); },
        [=](double sum, int known, const double*) {
          return std::pow(sum * width / known, 1 / power);
        });
  }
}

}  // namespace

void distances_among(const Metric& metric, const Points& points, double* out, Worker& worker) {
  const Distances triangle{out, nullptr, points.count};
  worker.for_each(points.count, [&](int point, Worker& own) {
    own.checkpoint();
    distances_from(metric, points[point], points, point + 1, out + triangle.offset(point));
  });
}

void distances_between(const Metric& metric, const Points& from, const Points& to, double* out,
                       Worker& worker) {
  worker.for_each(to.count, [&](int point, Worker& own) {
    own.checkpoint();
    distances_from(metric, to[point], from, 0, out + static_cast<std::size_t>(point) * from.count);
  });
}

}  // namespace trajmix
