#include "support/parse.hpp"

#include <charconv>

namespace gpuio {
namespace {

constexpr std::string_view kUnits = "kmgt";

std::optional<Bytes> parse_unit(std::string_view unit) {
  if (unit.empty() || unit == "b" || unit == "bytes") return 1;
  const auto power = kUnits.find(unit.front());
  unit.remove_prefix(1);
  if (power == std::string_view::npos) return std::nullopt;
  if (!unit.empty() && unit != "b" && unit != "i" && unit != "ib") return std::nullopt;
  return kKiB << (10 * power);
}

// Takes the leading digits off `text`.
std::string_view take_digits(std::string_view& text) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\v\f";
  const auto first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::string fold(std::string_view text) {
  std::string folded(trim(text));
  for (char& letter : folded) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return folded;
}

std::optional<Bytes> parse_size(std::string_view text) {
  const std::string folded = fold(text);
  std::string_view rest = folded;
  const auto whole = take_digits(rest);
  std::string_view fraction;
  if (!rest.empty() && rest.front() == '.') {
    rest.remove_prefix(1);
    fraction = take_digits(rest);
    if (fraction.empty()) return std::nullopt;
  }
  const auto unit = parse_unit(trim(rest));
  // "8.192" may be a thousands separator, and there is no fraction of a byte.
  if (!unit || (*unit == 1 && !fraction.empty())) return std::nullopt;

  Bytes size = 0;
  if (std::from_chars(whole.data(), whole.data() + whole.size(), size).ec != std::errc() ||
      __builtin_mul_overflow(size, *unit, &size)) {
    return std::nullopt;
  }
  Bytes part = 0;
  for (auto digit = fraction.rbegin(); digit != fraction.rend(); ++digit) {
    part = (part + (*digit - '0') * *unit) / 10;
  }
  return size + part;
}

std::string format_size(Bytes size) {
  std::size_t power = 0;
  for (; size != 0 && size % kKiB == 0 && power < kUnits.size(); ++power) size /= kKiB;
  return std::to_string(size) + (power == 0 ? "" : std::string(1, "KMGT"[power - 1]));
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = fold(text);
  for (const char* yes : {"1", "true", "on", "yes", "enable", "enabled"}) {
    if (word == yes) return true;
  }
  for (const char* no : {"0", "false", "off", "no", "disable", "disabled"}) {
    if (word == no) return false;
  }
  return std::nullopt;
}

}  // namespace gpuio
