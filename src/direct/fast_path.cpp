#include "direct/fast_path.hpp"

#include <unistd.h>

#include <algorithm>
#include <string>

#include "direct/cufile.hpp"
#include "direct/direct_io.hpp"

namespace gpuio {
namespace {

// Below this, the wait for the disk costs more than the copy into the page cache.
constexpr Bytes kSmallest = kMiB;

// For a read, only what the file holds.
Extent extent_of(const Descriptor& file, const Job& job) {
  Extent extent{job.places().offset_of(job.start()), job.valid().stored, sysconf(_SC_PAGESIZE)};
  if (job.direction() == Direction::read) {
    extent.size = std::min(extent.size, file.size() - extent.origin);
  }
  return extent;
}

const char* obstacle(const Job& job) {
  if (job.valid().stored < kSmallest) return "the call moves less than 1 MiB";
  if (job.conversion() != nullptr) return "the view is external32";
  if (!job.places().contiguous()) return "the view has holes";
  return nullptr;
}

}  // namespace

std::nullopt_t decline_fast_path(const Settings& settings, const std::string& why) {
  if (settings.cufile) because("not cufile: " + why);
  if (settings.direct) because("not direct: " + why);
  return std::nullopt;
}

std::optional<Bytes> run_fast_path(Descriptor& file, const Job& job) {
  const Settings& settings = job.setup().settings;
  if (!wants_fast_path(job)) return std::nullopt;
  if (const char* why = obstacle(job)) return decline_fast_path(settings, why);
  const Extent extent = extent_of(file, job);
  if (extent.size < kSmallest) return decline_fast_path(settings, "the call moves less than 1 MiB");
  if (file.direct_number() < 0)
    return decline_fast_path(settings, "the file system refuses O_DIRECT");
  if (settings.cufile) {
#ifdef GPUIO_HAVE_CUDA
    if (const auto moved = run_cufile(file, job, extent)) return moved;
#else
    because("not cufile: gpuio was built without CUDA");
#endif
  }
  return settings.direct ? run_direct(file, job, extent) : std::nullopt;
}

}  // namespace gpuio
