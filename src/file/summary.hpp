// The statistics of a file, as they are printed when it is closed.
#pragma once

#include <string>

#include "engine/team.hpp"
#include "support/settings.hpp"
#include "support/statistics.hpp"

namespace gpuio {

// Collective. The first rank prints the sum over all.
void print_summary(Team& team, const std::string& name, const Totals& own, Report form);

}  // namespace gpuio
