#include "api/compress.h"

#include <cstdio>

#include "api/library_file.hpp"
#include "comm/vote.hpp"
#include "compress/codecs.hpp"
#include "compress/ring.hpp"
#include "compress/workers.hpp"

namespace gpuio::compress {
namespace {

template <class Use>
auto with_file(MPI_File file, Use use) {
  if (file == MPI_FILE_NULL) return use(LibraryFile::of_process());
  LibraryFile site(file);
  return use(site);
}

void run(LibraryFile& site, const Request& request, ChunkStore& store) {
  const Statistics::Scope recording(site.statistics());
  const Timed timed("compressed call");
  const Grid& grid = request.grid;
  count(Path::compressed,
        static_cast<Bytes>(grid.elements_of(grid.shape) * request.width_in_memory()));
  if (grid.tiles() == 0) return;

  const Settings settings = site.settings();
  std::optional<Buffer> device;
  Sync sync = settings.sync;
  if (request.on_device) sync = site.follow_order(device.emplace(buffer_of(request)));
  const Team* team = site.team();
  const int threads =
      settings.compress_threads != 0
          ? static_cast<int>(settings.compress_threads)
          : cores_of_rank(team != nullptr ? team->node_ranks() : launched_node_ranks());
  transfer(request, store, device ? &*device : nullptr,
           {sync, settings.max_pinned, 8 * kMiB, false, true, settings.kernel}, threads);
}

}  // namespace

void catch_write(MPI_Offset offset, MPI_Count count, MPI_Datatype type, MPI_Status* status) {
  MPI_Count size = 0;
  PMPI_Type_size_x(type, &size);
  *catching = {catching->placeholder, catching->count + 1, offset, count * size};
  if (status != MPI_STATUS_IGNORE) PMPI_Status_set_elements_x(status, MPI_BYTE, count * size);
}

}  // namespace gpuio::compress

using gpuio::LibraryFile;
using gpuio::Statistics;
using gpuio::compress::Filter;
using gpuio::compress::with_file;

const char* gpuio_core_compress_why_not(MPI_File file, int compressor, int collective) {
  return with_file(file, [&](LibraryFile& site) -> const char* {
    const gpuio::Settings settings = site.settings();
    if (!settings.enable || !settings.compress) return "gpuio_compress is false";
    if (!gpuio::compress::can_run(static_cast<Filter::Kind>(compressor)))
      return "a codec's library is missing; see gpuio-info";
    if (collective != 0 && site.team()->isolated()) return "the MPI has no communicator left";
    return nullptr;
  });
}

int gpuio_core_compress(MPI_File file, const gpuio::compress::Request* request,
                        gpuio::compress::ChunkStore* store, gpuio_reason* reason) {
  std::optional<gpuio::Failure> failure;
  gpuio::attempt(failure, [&] {
    with_file(file, [&](LibraryFile& site) { gpuio::compress::run(site, *request, *store); });
  });
  if (failure) std::snprintf(reason->text, sizeof reason->text, "%s", failure->message().c_str());
  return failure ? failure->error_class() : 0;
}

void gpuio_core_compress_declined(MPI_File file, const char* why, gpuio::FunctionRef<void()> call) {
  const Statistics::Scope recording(
      with_file(file, [](LibraryFile& site) { return site.statistics(); }));
  if (Statistics::current() != nullptr) {
    std::array<char, 160> text{};
    std::snprintf(text.data(), text.size(), "not compressed by gpuio: %s", why);
    gpuio::because(text.data());
  }
  const gpuio::Phase outer = std::exchange(gpuio::library_phase, gpuio::Phase::compress);
  const gpuio::Timed timed(gpuio::Phase::compress);
  call();
  gpuio::library_phase = outer;
}

void gpuio_core_compress_sum(MPI_File file, std::vector<int64_t>* words) {
  LibraryFile site(file);
  const Statistics::Scope recording(site.statistics());
  gpuio::Channel channel(*site.team());
  gpuio::Vote(channel, *words).wait();
}

void gpuio_core_catch_writes(gpuio::compress::CaughtWrites* caught) {
  gpuio::compress::catching = caught;
}
