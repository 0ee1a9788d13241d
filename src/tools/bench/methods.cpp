#include "tools/bench/methods.hpp"

#include <cstdlib>
#include <memory>
#include <new>

#include "tools/narrow.hpp"

namespace gpuio::bench {
namespace {

using tools::AppGpu;
using tools::Copy;

bool any_job(const Job&, const AppGpu&) { return true; }
bool device_job(const Job& job, const AppGpu&) { return job.on_device; }
bool boxed_job(const Job& job, const AppGpu&) { return job.on_device && job.box.has_value(); }
bool collective_job(const Job& job, const AppGpu&) { return job.view.has_value(); }

bool collective_job_on_gpu_aware_mpi(const Job& job, const AppGpu& gpu) {
  const char* api = gpu.api() == "CUDA" ? "cuda" : gpu.api() == "HIP" ? "hip" : "ze";
  return job.view && mpi_io_takes_pointers_of(api);
}

void call_mpi(const Setting& setting, std::byte* buffer, std::size_t offset) {
  setting.file.transfer(setting.direction, offset, buffer, setting.job.count, setting.job.type());
}

void through_whole_copy(const Setting& setting, std::byte* host, std::byte* device,
                        std::size_t offset) {
  const Job& job = setting.job;
  const bool reading = setting.direction == Direction::kRead;
  // A read must fetch the gaps first, or copying back would overwrite them.
  const bool has_gaps = job.bytes != job.extent;
  if (!reading || has_gaps) setting.gpu.copy(Copy::kToHost, host, device, job.extent);
  call_mpi(setting, host, offset);
  if (reading) setting.gpu.copy(Copy::kToDevice, host, device, job.extent);
}

Call direct(const Setting& setting) {
  return [setting](std::byte* buffer, std::size_t offset) { call_mpi(setting, buffer, offset); };
}

Call swap(const Setting& setting) {
  return [setting](std::byte* device, std::size_t offset) {
    const std::unique_ptr<void, decltype(&std::free)> host(std::malloc(setting.job.extent),
                                                           std::free);
    if (!host) throw std::bad_alloc();
    through_whole_copy(setting, static_cast<std::byte*>(host.get()), device, offset);
  };
}

Call pinned(const Setting& setting) {
  const std::shared_ptr<std::byte> host = setting.gpu.allocate_pinned(setting.job.extent);
  return [setting, host](std::byte* device, std::size_t offset) {
    through_whole_copy(setting, host.get(), device, offset);
  };
}

Call packed(const Setting& setting) {
  const std::shared_ptr<std::byte> host = setting.gpu.allocate_pinned(setting.job.bytes);
  const int doubles = tools::narrow<int>(setting.job.bytes / sizeof(double));
  return [setting, host, doubles](std::byte* device, std::size_t offset) {
    const tools::Box& box = *setting.job.box;
    std::byte* start = device + setting.job.pieces.front().offset;
    const bool reading = setting.direction == Direction::kRead;
    if (!reading) setting.gpu.copy_box(Copy::kToHost, host.get(), start, box);
    setting.file.transfer(setting.direction, offset, host.get(), doubles, MPI_DOUBLE);
    if (reading) setting.gpu.copy_box(Copy::kToDevice, host.get(), start, box);
  };
}

// What suits a parallel file system: every rank aggregates, and requests are large.
Method with_buffers_of(const std::string& mebibytes) {
  const std::string bytes = std::to_string(std::stoi(mebibytes) << 20);
  Hints hints{{"cb_config_list", "*:*"}};
  for (const char* key : {"cb_buffer_size", "ind_wr_buffer_size", "ind_rd_buffer_size"}) {
    hints.emplace_back(key, bytes);
  }
  return {"tuned-" + mebibytes + "m",
          "pinned, with cb_config_list=*:* and ROMIO's buffers at " + mebibytes + " MiB",
          Route::kMpiOwn,
          false,
          device_job,
          pinned,
          hints,
          false};
}

}  // namespace

const std::vector<Method>& methods() {
  static const std::vector<Method> table = {
      {"gpuio", "the ordinary call, on the application's buffer", Route::kOrdinary, false, any_job,
       direct},
      {"host", "the MPI's own call on a page-aligned host buffer", Route::kMpiOwn, true, any_job,
       direct},
      {"swap", "allocate, copy the whole array, call, free (MPICH 4.3's way)", Route::kMpiOwn,
       false, device_job, swap},
      {"pinned", "copy the whole array through a kept pinned buffer", Route::kMpiOwn, false,
       device_job, pinned},
      {"packed", "one 2D or 3D copy through a kept pinned buffer, a contiguous call",
       Route::kMpiOwn, false, boxed_job, packed},
      {"tuned",
       "pinned, with the best hints for a page cache: cb_config_list=*:* cb_buffer_size=2097152",
       Route::kMpiOwn, false, collective_job, pinned,
       Hints{{"cb_config_list", "*:*"}, {"cb_buffer_size", "2097152"}}},
      with_buffers_of("16"),
      with_buffers_of("64"),
      {"mpi-gpu", "a GPU-aware MPI's own collective call on the device buffer", Route::kMpiOwn,
       false, collective_job_on_gpu_aware_mpi, direct},
  };
  return table;
}

}  // namespace gpuio::bench
