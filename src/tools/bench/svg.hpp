#pragma once

#include <string>

#include "tools/bench/chart.hpp"

namespace gpuio::bench {

// Throws if the chart has no row.
std::string to_svg(const Chart& chart);

}  // namespace gpuio::bench
