// The statistics of a file, as they are printed when it is closed.
#pragma once

#include <string>

#include "comm/team.hpp"
#include "support/settings.hpp"
#include "support/statistics.hpp"

namespace gpuio {

// For a vote.
struct SumOfTotals {
  void merge(const SumOfTotals& other) { totals.add(other.totals); }
  Totals totals;
};

// Null unless the settings ask for statistics or a trace, or a profiler is attached.
std::unique_ptr<Statistics> start_statistics(const Settings& settings);

void print_totals(const std::string& name, int ranks, const Totals& totals, Report form);

// Collective. The first rank prints the sum over all.
void print_summary(Team& team, const std::string& name, const Totals& own, Report form);

}  // namespace gpuio
