// Gives the settings parsers text that is nearly right, and compares them with slow ones that list
// every spelling.
#include "support/settings.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "support/hints_file.hpp"
#include "support/parse.hpp"
#include "unit/fuzz/input.hpp"

namespace fuzz {
namespace {

using namespace gpuio;
using std::string;

string space(Input& input) {
  return input.pick<const char*>({"", "", "", " ", "\t", "  ", "\r\n"});
}

string digits(Input& input) {
  return std::to_string(input.one_in(3) ? input.huge() : input.between(0, 2000));
}

string word(Input& input) {
  return input.pick<const char*>({"true", "false", "on", "off", "yes", "no", "enable", "disabled",
                                  "0", "1", "auto", "native", "device", "none", "json", ""});
}

string size_text(Input& input) {
  string text = digits(input);
  if (input.one_in(3)) text += '.' + digits(input);
  text += space(input);
  text += input.pick<const char*>({"", "k", "m", "g", "t", "p"});
  return text + input.pick<const char*>({"", "", "b", "i", "ib", "bytes"});
}

// In any case, and sometimes with bytes dropped or added.
string value_text(Input& input) {
  string text = space(input);
  text += input.one_in(3) ? word(input) : size_text(input);
  text += space(input);
  for (char& letter : text) {
    if (input.one_in(4)) letter = static_cast<char>(std::toupper(letter));
  }
  while (input.one_in(4)) {
    const auto at = input.between(0, static_cast<Bytes>(text.size()));
    const auto dropped = input.between(0, 1);
    const auto added = input.between(0, 1);
    text.replace(at, dropped, added, static_cast<char>(input.byte()));
  }
  return text;
}

bool is_space(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }
bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

string stripped(string text) {
  while (!text.empty() && is_space(text.back())) text.pop_back();
  while (!text.empty() && is_space(text.front())) text.erase(0, 1);
  return text;
}

string plain(string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return stripped(text);
}

// Multiplies the decimal digits by the unit as at school, then drops those after the point.
std::optional<Bytes> slow_size(const string& text) {
  static const std::map<string, int> kDoublings{
      {"", 0},     {"b", 0},   {"bytes", 0}, {"k", 10},   {"kb", 10}, {"ki", 10}, {"kib", 10},
      {"m", 20},   {"mb", 20}, {"mi", 20},   {"mib", 20}, {"g", 30},  {"gb", 30}, {"gi", 30},
      {"gib", 30}, {"t", 40},  {"tb", 40},   {"ti", 40},  {"tib", 40}};
  string rest = plain(text);
  string number;
  for (; !rest.empty() && (is_digit(rest[0]) || rest[0] == '.'); rest.erase(0, 1))
    number += rest[0];
  const auto unit = kDoublings.find(stripped(rest));
  if (unit == kDoublings.end() || number.empty() || number.front() == '.' || number.back() == '.' ||
      std::count(number.begin(), number.end(), '.') > (unit->second > 0 ? 1 : 0)) {
    return std::nullopt;
  }
  for (int i = 0; i < unit->second; ++i) {
    int carry = 0;
    for (auto digit = number.rbegin(); digit != number.rend(); ++digit) {
      if (*digit == '.') continue;
      carry += 2 * (*digit - '0');
      *digit = static_cast<char>('0' + carry % 10);
      carry /= 10;
    }
    if (carry > 0) number.insert(0, "1");
  }
  Wide size = 0;
  for (const char digit : number.substr(0, number.find('.'))) {
    size = size * 10 + (digit - '0');
    if (size > kNoLimit) return std::nullopt;
  }
  return static_cast<Bytes>(size);
}

std::optional<bool> slow_switch(const string& text) {
  static const std::map<string, bool> kWords{
      {"1", true},      {"0", false},       {"true", true},    {"false", false},
      {"on", true},     {"off", false},     {"yes", true},     {"no", false},
      {"enable", true}, {"disable", false}, {"enabled", true}, {"disabled", false}};
  const auto found = kWords.find(plain(text));
  return found == kWords.end() ? std::nullopt : std::optional(found->second);
}

std::vector<string> shown(const Settings& settings) {
  std::vector<string> values;
  for (const Setting& setting : setting_table()) values.push_back(setting.format(settings));
  return values;
}

// A value changes its own setting at most, ignores space around it, and is shown so as to read
// back.
void check_setting(std::size_t index, const string& text) {
  const Setting& setting = setting_table()[index];
  Settings defaults;
  for (const Setting& each : setting_table()) REQUIRE(each.parse(each.default_value, defaults));
  Settings changed = defaults;
  const bool accepted = setting.parse(text, changed);
  std::vector<string> expected = shown(defaults);
  if (accepted) expected[index] = setting.format(changed);
  REQUIRE(shown(changed) == expected);

  Settings padded = defaults;
  REQUIRE(setting.parse(" \t" + text + "\r\n", padded) == accepted && shown(padded) == expected);
  Settings again = defaults;
  REQUIRE(setting.parse(expected[index], again) && shown(again) == expected);
}

void check_value(const string& text) {
  const std::optional<Bytes> size = parse_size(text);
  REQUIRE(size == slow_size(text));
  if (size) REQUIRE(slow_size(format_size(*size)) == size);
  REQUIRE(parse_switch(text) == slow_switch(text));
  for (std::size_t i = 0; i < setting_table().size(); ++i) check_setting(i, text);
}

// Writes known hints in any of the ways that people do, and expects them back.
void check_hints_file(Input& input) {
  const auto blank = [&] { return input.pick<string>({" ", "\t", " \t  "}); };
  string text = input.one_in(8) ? "\xef\xbb\xbf" : "";
  HintMap expected;
  for (auto lines = input.between(0, 6); lines > 0; --lines) {
    if (input.one_in(3)) text += blank();
    const bool has_hint = !input.one_in(4);
    if (has_hint) {
      const auto key = input.pick<string>({"cb_nodes", "gpuio_sync", "gpuio_max_pinned", "k"});
      const auto value = input.pick<string>({"8 MiB", "true", "a#b", "a=b", "*:*", "it's", "1"});
      const auto quote = input.pick<string>({"", "", "\"", "'"});
      text += key;
      text += input.pick<string>({blank(), "=", " = ", "\t=", "= "});
      text.append(quote).append(value).append(quote);
      if (expected.count(key) == 0) expected[key] = value;
    }
    if (has_hint || input.one_in(2)) text += input.pick<string>({"", blank(), " # k 2", "\t#"});
    if (!has_hint && input.one_in(2)) text += "#cb_nodes 3";
    if (lines > 1 || input.one_in(2)) text += input.pick<string>({"\n", "\r\n", "\r"});
  }
  REQUIRE(parse_hints_file(text) == expected);
}

// Whatever a file holds, its hints come from it, and it cannot swallow the next line.
void check_any_hints_file(const string& text) {
  HintMap hints = parse_hints_file(text);
  for (const auto& [key, value] : hints) {
    REQUIRE(!key.empty() && key[0] != '#' && key.find_first_of(" \t=\r\n") == string::npos);
    REQUIRE(value.find_first_of("\r\n") == string::npos);
    REQUIRE(text.find(value) != string::npos && fold(text).find(fold(key)) != string::npos);
  }
  hints.emplace("last", "1");
  REQUIRE(parse_hints_file(text + "\nlast 1") == hints);
}

}  // namespace
}  // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz::Input input(data, size);
  fuzz::check_value(fuzz::value_text(input));
  fuzz::check_hints_file(input);
  fuzz::check_value({data, data + size});
  fuzz::check_any_hints_file({data, data + size});
  return 0;
}
