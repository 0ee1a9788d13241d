#include "tools/bench/options.hpp"

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <sstream>

namespace gpuio::bench {
namespace {

using Text = const std::string&;
using Action = Options::Action;

// Thrown by an option's parser with what the option accepts.
struct Accepts : std::runtime_error {
  using std::runtime_error::runtime_error;
};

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

struct Option {
  std::string name;
  std::string value;  // Empty if it takes none.
  const char* help;
  void (*apply)(Options&, Text);
};

const std::vector<Option>& option_table() {
  static const std::vector<Option> table = {
      {"--dir", "DIR", "where the test file goes (default: here)",
       [](Options& options, Text text) { options.dir = text; }},
      {"--repeat", "N", "timed repetitions of each method (default: 9)",
       [](Options& options, Text text) {
         options.repeat = number_in(text, 1, 100000, "a whole number from 1 to 100000");
       }},
      {"--only", "NAME,...", "run or chart only these workloads", add_workloads},
      {"--methods", "NAME,...", "compare gpuio with only these methods", add_methods},
      {"--direction", "write|read", "run or chart only one direction",
       [](Options& options, Text text) {
         const bool write = choice_of(text, {"write", "read"}) == 0;
         options.directions = {write ? Direction::kWrite : Direction::kRead};
       }},
      {"--scale", "FACTOR", "multiply each workload's size (default: 1)",
       [](Options& options, Text text) {
         options.scale = number_in(text, 1e-6, 50.0, "a number from 0.000001 to 50");
       }},
      {"--gpu", "auto|cuda|ze|hip", "the GPU's API (default: the first that has a device)",
       [](Options& options, Text text) {
         choice_of(text, {"auto", "cuda", "ze", "hip"});
         options.gpu = text;
       }},
      {"--hint", "KEY=VALUE", "open every method's file with this hint; may be repeated", add_hint},
      {"--door", "preload|none", "none: preload nothing, for an MPI with gpuio built in",
       [](Options& options, Text text) {
         options.preload = choice_of(text, {"preload", "none"}) == 0;
       }},
      {"--threads", "", "start MPI with MPI_THREAD_MULTIPLE",
       [](Options& options, Text) { options.threads = true; }},
      {"--json", "FILE", "also write the results, with every sample, as JSON",
       [](Options& options, Text text) { options.json = text; }},
      {"--chart", "FILE", "draw gpuio's speed beside the best other method's, as SVG",
       [](Options& options, Text text) { options.chart = text; }},
      {"--from", "FILE", "measure nothing, and chart what --json saved; may be repeated",
       [](Options& options, Text text) { options.saved_runs.push_back(text); }},
      {"--print-device", "", "only print the GPU's name; fails if there is none",
       [](Options& options, Text) { options.action = Action::kPrintDevice; }},
      {"--help", "", "print this text",
       [](Options& options, Text) { options.action = Action::kHelp; }},
      {"--version", "", "print the version",
       [](Options& options, Text) { options.action = Action::kVersion; }},
  };
  return table;
}

const Option& find_option(Text name) {
  for (const Option& option : option_table()) {
    if (option.name == name) return option;
  }
  throw UsageError("unknown option '" + name + "'");
}

void apply(const Option& option, Text value, Options& options) {
  if (option.value.empty() != value.empty()) {
    throw UsageError(option.name + " takes " + (value.empty() ? option.value : "no value"));
  }
  try {
    option.apply(options, value);
  } catch (const Accepts& accepted) {
    throw UsageError(option.name + " takes " + accepted.what() + ", not '" + value + "'");
  }
}

void print_row(Text name, Text text) { std::printf("  %-24s%s\n", name.c_str(), text.c_str()); }

}  // namespace

Options parse_options(const std::vector<std::string>& arguments) {
  Options options;
  for (auto next = arguments.begin(); next != arguments.end();) {
    Text argument = *next++;
    const std::size_t equals = argument.find('=');
    const Option& option = find_option(argument.substr(0, equals));
    std::string value;
    if (equals != std::string::npos) {
      value = argument.substr(equals + 1);
    } else if (!option.value.empty() && next != arguments.end()) {
      value = *next++;
    }
    apply(option, value, options);
  }
  if (options.methods.empty()) {
    std::copy_if(methods().begin(), methods().end(), std::back_inserter(options.methods),
                 [](const Method& method) { return method.by_default; });
  }
  if (options.action == Action::kMeasure && !options.saved_runs.empty()) {
    if (options.chart.empty()) throw UsageError("--from goes with --chart");
    options.action = Action::kDraw;
  }
  return options;
}

void print_help() {
  std::puts(
      "Usage: [mpiexec -n RANKS] gpuio-bench [OPTION]...\n\n"
      "Times MPI-IO on GPU buffers through gpuio against the ways of doing it by hand,\n"
      "and checks every method's bytes. Sizes are for each rank.\n\nOptions:");
  for (const Option& option : option_table()) {
    print_row(option.name + ' ' + option.value, option.help);
  }
  std::puts("\nWorkloads (* runs only when named):");
  for (const Workload& workload : workloads()) {
    print_row(workload.name + (workload.by_default ? "" : " *"), workload.summary);
  }
  std::puts("\nMethods:");
  for (const Method& method : methods()) {
    print_row(method.name + (method.by_default ? "" : " *"), method.summary);
  }
}

}  // namespace gpuio::bench
