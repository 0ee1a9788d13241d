#include "tools/bench/comparison.hpp"

#include <filesystem>

#include "tools/bench/statistics.hpp"
#include "tools/bench/verify.hpp"

namespace gpuio::bench {

Comparison::Comparison(const Stage& stage, Job job, std::string path, std::vector<Variant> variants)
    : job_(std::move(job)),
      scratch_(std::filesystem::path(stage.path).parent_path(), job_.file_bytes() * world_size()),
      gpu_(stage.gpu),
      buffer_(&stage.gpu, job_.buffer_bytes()),
      path_(std::move(path)),
      variants_(std::move(variants)) {
  for (Variant& variant : variants_) {
    variant.hints.insert(variant.hints.begin(), stage.hints.begin(), stage.hints.end());
    job_.set_view(files_.emplace_back(Route::kOrdinary, scratch_.path(), variant.hints));
  }
}

std::vector<std::string> Comparison::methods() const {
  std::vector<std::string> names;
  names.reserve(variants_.size());
  for (const Variant& variant : variants_) names.push_back(variant.method);
  return names;
}

std::optional<double> Comparison::run(std::size_t method, Direction direction) {
  transfer(file(method), direction);
  return std::nullopt;
}

std::size_t Comparison::verify(Direction direction, const std::function<void()>& run) {
  return bench::verify(job_, direction, buffer_, scratch_, run);
}

std::string Comparison::note(const Result& result) {
  if (path_.empty()) return "";
  return report_on_path(path_, scratch_.path(), hints(0), [&](File& file) {
    job_.set_view(file);
    take_path(file, result.direction);
  });
}

void Comparison::transfer(File& file, Direction direction) {
  job_.transfer(file, direction, data());
  if (direction == Direction::kRead) gpu_.synchronize();
}

}  // namespace gpuio::bench
