#include "file/summary.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <iomanip>
#include <numeric>
#include <sstream>

#include "comm/vote.hpp"
#include "support/nvtx.hpp"
#include "support/timeline.hpp"

namespace gpuio {
namespace {

std::string json_string(std::string_view text) {
  std::ostringstream out;
  out << '"' << std::hex << std::setfill('0');
  for (const char letter : text) {
    if (letter == '"' || letter == '\\' || (letter >= 0 && letter < ' ')) {
      out << "\\u" << std::setw(4) << static_cast<int>(letter);
    } else {
      out << letter;
    }
  }
  return out.str() + '"';
}

// The phase that took longest. None if the MPI has had all the calls.
std::optional<std::size_t> limit_of(const Totals& totals) {
  const auto used = [](Totals::Use use) { return use.calls > 0; };
  if (std::none_of(totals.paths.begin() + 1, totals.paths.end(), used)) return std::nullopt;
  const auto& times = totals.nanoseconds;
  return std::max_element(times.begin(), times.end()) - times.begin();
}

void write_json(std::ostream& out, const std::string& name, int ranks, const Totals& totals) {
  out << "{\"file\":" << json_string(name) << ",\"ranks\":" << ranks << ",\"paths\":{";
  for (std::size_t i = 0; i < totals.paths.size(); ++i) {
    out << (i == 0 ? "" : ",") << json_string(kPathNames.at(i))
        << ":{\"calls\":" << totals.paths.at(i).calls << ",\"bytes\":" << totals.paths.at(i).bytes
        << '}';
  }
  out << "},\"nanoseconds\":{";
  for (std::size_t i = 0; i < totals.nanoseconds.size(); ++i) {
    out << (i == 0 ? "" : ",") << json_string(kPhaseNames.at(i)) << ':' << totals.nanoseconds.at(i);
  }
  const auto limit = limit_of(totals);
  out << "},\"limit\":" << (limit ? json_string(kPhaseNames.at(*limit)) : "null")
      << ",\"peak_pinned\":" << totals.peak_pinned << ",\"reasons\":{";
  for (const Totals::Reason& reason : totals.reasons) {
    if (reason.times == 0) break;
    out << (&reason == totals.reasons.data() ? "" : ",") << json_string(reason.text.data()) << ':'
        << reason.times;
  }
  out << "}}\n";
}

void write_times(std::ostream& out, int ranks, const Totals& totals, std::size_t limit) {
  const auto& times = totals.nanoseconds;
  const auto all = static_cast<double>(std::accumulate(times.begin(), times.end(), Bytes{1}));
  for (std::size_t i = 0; i < times.size(); ++i) {
    const auto time = static_cast<double>(times.at(i));
    out << "  " << std::left << std::setw(20) << kPhaseTitles.at(i) << std::right
        << std::setprecision(2) << std::setw(10) << time / 1e6 / ranks << " ms a rank"
        << std::setprecision(0) << std::setw(5) << 100 * time / all << '%'
        << (i == limit ? "  the limit\n" : "\n");
  }
  out << "  " << std::left << std::setw(20) << "peak pinned memory" << std::right
      << std::setprecision(2) << std::setw(10) << static_cast<double>(totals.peak_pinned) / kMiB
      << " MiB a rank\n";
}

void write_text(std::ostream& out, const std::string& name, int ranks, const Totals& totals) {
  out << std::fixed << "gpuio: " << name << ", " << ranks << (ranks == 1 ? " rank\n" : " ranks\n");
  for (std::size_t i = 0; i < totals.paths.size(); ++i) {
    const Totals::Use use = totals.paths.at(i);
    if (use.calls == 0) continue;
    out << "  " << std::left << std::setw(20) << kPathNames.at(i) << std::right << std::setw(10)
        << use.calls << (use.calls == 1 ? " call " : " calls") << std::setw(16) << use.bytes
        << " bytes\n";
  }
  if (const auto limit = limit_of(totals)) {
    write_times(out, ranks, totals, *limit);
  } else {
    out << "  no device buffer was read or written\n";
  }
  for (const Totals::Reason& reason : totals.reasons) {
    if (reason.times > 0) out << "  " << reason.text.data() << " (" << reason.times << " x)\n";
  }
}

// A program that uses only sessions has no ranks in common.
int rank_in_job() {
  int initialized = 0;
  int rank = getpid();
  PMPI_Initialized(&initialized);
  int finalized = 0;
  PMPI_Finalized(&finalized);
  if (initialized != 0 && finalized == 0) PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

}  // namespace

std::unique_ptr<Statistics> start_statistics(const Settings& settings) {
  const bool traced = !settings.trace.empty() || nvtx::profiler_attached();
  if (!settings.trace.empty()) timeline::open(settings.trace, rank_in_job());
  return traced || settings.stats != Report::none ? std::make_unique<Statistics>(traced) : nullptr;
}

void print_summary(Team& team, const std::string& name, const Totals& own, Report form) {
  Channel channel(team);
  SumOfTotals sum{own};
  Vote(channel, sum).wait();
  if (team.rank() == 0) print_totals(name, team.size(), sum.totals, form);
}

void print_totals(const std::string& name, int ranks, const Totals& totals, Report form) {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  (form == Report::json ? write_json : write_text)(out, name, ranks, totals);
  std::fputs(out.str().c_str(), stderr);
}

}  // namespace gpuio
