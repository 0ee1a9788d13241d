#include "support/statistics.hpp"

#include <algorithm>

namespace gpuio {

void Totals::add(std::string_view reason, Bytes times) {
  for (Reason& known : reasons) {
    const std::string_view text = reason.substr(0, known.text.size() - 1);
    if (known.times == 0) text.copy(known.text.data(), text.size());
    if (text != known.text.data()) continue;
    known.times += times;
    return;
  }
}

void Totals::add(const Totals& other) {
  for (std::size_t i = 0; i < paths.size(); ++i) {
    paths.at(i).calls += other.paths.at(i).calls;
    paths.at(i).bytes += other.paths.at(i).bytes;
  }
  for (std::size_t i = 0; i < nanoseconds.size(); ++i) nanoseconds.at(i) += other.nanoseconds.at(i);
  peak_pinned = std::max(peak_pinned, other.peak_pinned);
  for (const Reason& reason : other.reasons) {
    if (reason.times > 0) add(reason.text.data(), reason.times);
  }
}

}  // namespace gpuio
