#include "tools/cli/command_line.hpp"

#include <CLI/CLI.hpp>

namespace gpuio::tools {
namespace {

void apply(const Option& option, const std::string& value) {
  try {
    const std::vector<std::string> words = CLI::detail::split(option.value, '|');
    const bool listed = std::count(words.begin(), words.end(), value) > 0;
    if (value.empty() || (words.size() > 1 && !listed))
      throw Accepts(option.value.empty() ? "no value" : option.value);
    option.apply(value);
  } catch (const Accepts& accepted) {
    throw UsageError(option.name + " takes " + accepted.what() + ", not '" + value + "'");
  }
}

void add(CLI::App& app, const Option& option) {
  if (option.value.empty()) {
    app.add_flag_callback(
           option.name, [&option] { option.apply(""); }, option.help)
        ->disable_flag_override();
    return;
  }
  const auto apply_each = [&option](const CLI::results_t& values) {
    for (const std::string& value : values) apply(option, value);
    return true;
  };
  app.add_option(option.name, apply_each, option.help)->type_name(option.value)->take_all();
}

}  // namespace

std::optional<std::vector<std::string>> parse(const Command& command, int argc, char** argv) {
  CLI::App app(command.introduction, command.name);
  app.allow_extras()->prefix_command(command.runs_a_program)->footer(command.footer);
  app.get_formatter()->column_width(28);
  app.set_help_flag("-h,--help", "print this text")->disable_flag_override();
  app.set_version_flag("--version", command.name + " " PACKAGE_VERSION, "print the version");
  for (const Option& option : command.options) {
    add(app, option);
    // CLI11 would take the next word for the value, as in --json=$UNSET --threads.
    if (std::count(argv, argv + argc, option.name + '=') > 0) apply(option, "");
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answered) {
    app.exit(answered);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  std::vector<std::string> rest = app.remaining();
  if (command.runs_a_program && !rest.empty() && rest.front() == "--") {
    rest.erase(rest.begin());
  } else if (!rest.empty() && (!command.runs_a_program || rest.front()[0] == '-')) {
    throw UsageError("unknown option '" + rest.front() + "'");
  }
  return rest;
}

}  // namespace gpuio::tools
