#include "tools/bench/options.hpp"

#include <algorithm>
#include <iomanip>
#include <iterator>
#include <sstream>

#include "tools/bench/sweep.hpp"
#include "tools/cli/command_line.hpp"

namespace gpuio::bench {
namespace {

using Text = const std::string&;
using Action = Options::Action;
using tools::Accepts;

template <class Number>
Number number_in(Text text, Number least, Number most, const char* accepted) {
  std::istringstream stream(text);
  Number number{};
  if (!(stream >> number) || !stream.eof() || number < least || number > most) {
    throw Accepts(accepted);
  }
  return number;
}

std::size_t choice_of(Text text, const std::vector<std::string>& choices) {
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found != choices.end()) return found - choices.begin();
  std::string accepted;
  for (Text choice : choices) accepted += (accepted.empty() ? "one of " : ", ") + choice;
  throw Accepts(accepted);
}

// The rows of `table` that a list names, in the list's order.
template <class Row>
std::vector<Row> rows_named(Text list, const std::vector<Row>& table) {
  std::vector<std::string> names;
  names.reserve(table.size());
  for (const Row& row : table) names.push_back(row.name);
  std::vector<Row> rows;
  std::istringstream stream(list);
  for (std::string name; std::getline(stream, name, ',');) {
    rows.push_back(table[choice_of(name, names)]);
  }
  return rows;
}

void add_workloads(Options& options, Text list) {
  for (const Workload& row : rows_named(list, workloads())) options.workloads.push_back(row);
}

void add_sweep(Options& options, Text list) {
  options.sweep = true;
  for (const SweepRow& row : rows_named(list, sweep_rows()))
    options.workloads.insert(options.workloads.end(), row.workloads.begin(), row.workloads.end());
}

void add_methods(Options& options, Text list) {
  for (const Method& method : rows_named("gpuio," + list, methods())) {
    const auto same = [&](const Method& other) { return other.name == method.name; };
    if (std::none_of(options.methods.begin(), options.methods.end(), same)) {
      options.methods.push_back(method);
    }
  }
}

void add_hint(Options& options, Text hint) {
  const std::size_t key = hint.find('=');
  const std::size_t value = key == std::string::npos ? 0 : hint.size() - key - 1;
  if (key == 0 || key >= MPI_MAX_INFO_KEY || value == 0 || value >= MPI_MAX_INFO_VAL) {
    throw Accepts("KEY=VALUE, within the lengths that MPI_Info allows");
  }
  options.hints.emplace_back(hint.substr(0, key), hint.substr(key + 1));
}

std::vector<tools::Option> option_table(Options& options) {
  return {
      {"--dir", "DIR", "where the test file goes (default: here)",
       [&](Text text) { options.dir = text; }},
      {"--repeat", "N", "timed repetitions of each method (default: 9)",
       [&](Text text) {
         options.repeat = number_in(text, 1, 100000, "a whole number from 1 to 100000");
       }},
      {"--only", "NAME,...", "run or chart only these workloads",
       [&](Text text) { add_workloads(options, text); }},
      {"--sweep", "KIND,...", "run these kinds of call at 4 KiB to 16 MiB, and print one table",
       [&](Text text) { add_sweep(options, text); }},
      {"--methods", "NAME,...", "compare gpuio with only these methods",
       [&](Text text) { add_methods(options, text); }},
      {"--direction", "write|read", "run or chart only one direction",
       [&](Text text) {
         options.directions = {text == "write" ? Direction::kWrite : Direction::kRead};
       }},
      {"--scale", "FACTOR", "multiply each workload's size (default: 1)",
       [&](Text text) {
         options.scale = number_in(text, 1e-6, 50.0, "a number from 0.000001 to 50");
       }},
      {"--gpu", "auto|cuda|ze|hip", "the GPU's API (default: the first that has a device)",
       [&](Text text) { options.gpu = text; }},
      {"--hint", "KEY=VALUE", "open every method's file with this hint; may be repeated",
       [&](Text text) { add_hint(options, text); }},
      {"--door", "preload|none", "none: preload nothing, for an MPI with gpuio built in",
       [&](Text text) { options.preload = text == "preload"; }},
      {"--threads", "", "start MPI with MPI_THREAD_MULTIPLE",
       [&](Text) { options.threads = true; }},
      {"--json", "FILE", "also write the results, with every sample, as JSON",
       [&](Text text) { options.json = text; }},
      {"--chart", "FILE", "draw gpuio's speed beside the best other method's, as SVG",
       [&](Text text) { options.chart = text; }},
      {"--from", "FILE", "measure nothing, and chart what --json saved; may be repeated",
       [&](Text text) { options.saved_runs.push_back(text); }},
      {"--tune", "DIR", "find the best hints for DIR's file system, in under two minutes",
       [&](Text text) {
         options.action = Action::kTune;
         options.dir = text;
       }},
      {"--print-device", "", "only print the GPU's name; fails if there is none",
       [&](Text) { options.action = Action::kPrintDevice; }},
  };
}

template <class Row>
std::string listing(const char* title, const std::vector<Row>& rows) {
  std::ostringstream text;
  text << title << " (* runs only when named):\n" << std::left;
  for (const Row& row : rows)
    text << "  " << std::setw(26) << row.name + (row.by_default ? "" : " *") << row.summary << '\n';
  return text.str();
}

}  // namespace

std::optional<Options> parse_options(int argc, char** argv) {
  Options options;
  const tools::Command command{
      "gpuio-bench",
      "Times MPI-IO on GPU buffers through gpuio against the ways of doing it by hand,\n"
      "and checks every method's bytes. Run it alone or under mpiexec. Sizes are for each rank.\n",
      option_table(options),
      listing("Workloads", workloads()) + '\n' + listing("Kinds of call", sweep_rows()) + '\n' +
          listing("Methods", methods())};
  if (!tools::parse(command, argc, argv)) return std::nullopt;
  if (options.methods.empty()) {
    std::copy_if(methods().begin(), methods().end(), std::back_inserter(options.methods),
                 [](const Method& method) { return method.by_default; });
  }
  if (options.action == Action::kMeasure && !options.saved_runs.empty()) {
    if (options.chart.empty()) throw tools::UsageError("--from goes with --chart");
    options.action = Action::kDraw;
  }
  return options;
}

}  // namespace gpuio::bench
