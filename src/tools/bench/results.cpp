#include "tools/bench/results.hpp"

#include <algorithm>

namespace gpuio::bench {
namespace {

double quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return values[below] + (position - static_cast<double>(below)) * (values[above] - values[below]);
}

}  // namespace

double Measurement::median() const { return quantile(seconds, 0.5); }

double Measurement::spread() const {
  return (quantile(seconds, 0.75) - quantile(seconds, 0.25)) / median();
}

}  // namespace gpuio::bench
