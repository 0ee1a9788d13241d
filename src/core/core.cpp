// Exceptions become MPI error codes here.
#include "core/core.h"

#include <strings.h>

#include <mutex>

#include "core/dispatch.hpp"
#include "file/open_files.hpp"
#include "file/plain_hints.hpp"
#include "request/request.hpp"
#include "request/workers.hpp"
#include "source/snapshot.hpp"
#include "support/immortal.hpp"
#include "support/insist.hpp"
#include "support/timed.hpp"

struct gpuio_file : gpuio::File {
  using File::File;
};

namespace gpuio {
namespace {

thread_local unsigned opens = 0;

template <class Body>
gpuio_result guarded(Body body) {
  std::optional<Failure> failure;
  attempt(failure, body);
  if (!failure) return {MPI_SUCCESS, 0};
  return {failure->code(), failure->reported() ? 1 : 0};
}

const char* title_of(const gpuio_access& access) {
  static constexpr std::array kTitles{"write",     "read",     "iwrite",     "iread",
                                      "write_all", "read_all", "iwrite_all", "iread_all"};
  return kTitles[(access.direction == GPUIO_READ ? 1 : 0) + (access.nonblocking != 0 ? 2 : 0) +
                 (access.collective != 0 ? 4 : 0)];
}

int on_finalize(MPI_Comm /*comm*/, int /*key*/, void* /*value*/, void* /*state*/) {
  return guarded([] {
           drain(nullptr);
           stop_workers();
           release_devices();
           Neighbours::release_spare();
           release_kept_memory();
         })
      .error;
}

// MPI_Finalize deletes the attributes of MPI_COMM_SELF first, whichever binding calls it.
void watch_finalize() {
  int initialized = 0;  // Not so in a program that uses only sessions.
  PMPI_Initialized(&initialized);
  if (initialized == 0) return;
  // Not std::call_once, whose thread-local state would keep Python from loading us late.
  [[maybe_unused]] static const bool watching = [] {
    int key = MPI_KEYVAL_INVALID;
    check_mpi(PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr));
    check_mpi(PMPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr));
    PMPI_Comm_free_keyval(&key);
    return true;
  }();
}

}  // namespace
}  // namespace gpuio

using gpuio::guarded;

int gpuio_core_version() { return GPUIO_CORE_VERSION; }

unsigned gpuio_core_opens() { return gpuio::opens; }

gpuio_result gpuio_core_open(const gpuio_file_ops* ops, void* handle, MPI_Comm comm,
                             const char* name, int mode, MPI_Info info, gpuio_file** file) {
  ++gpuio::opens;
  return guarded([&] {
    gpuio::Group group(comm);
    std::optional<gpuio::Failure> failure;
    std::unique_ptr<gpuio_file> opened;
    gpuio::Bytes disabled = 0;
    gpuio::Bytes stats = 0;
    gpuio::attempt(failure, [&] {
      // A door that has run out of memory still comes here, so that every rank hears of it.
      if (handle == nullptr) throw std::bad_alloc();
      gpuio::Reserve::refill();
      gpuio::watch_finalize();
      opened = std::make_unique<gpuio_file>(gpuio::MpiFile(*ops, handle),
                                            gpuio::File::Opened{name, mode},
                                            gpuio::settings_from_environment());
      opened->changed(info);
      disabled = opened->settings().enable || strncasecmp(name, "gpu:", 4) == 0 ? 0 : 1;
      stats = static_cast<gpuio::Bytes>(opened->settings().stats);
    });
    // Ranks that disagreed would not meet in a collective, so one "off" decides for all.
    const auto agreed = group.reduce<2>(MPI_MAX, {disabled, stats});
    if (agreed[0] != 0) return;
    gpuio::attempt(failure, [&] {
      opened->start(static_cast<gpuio::Report>(agreed[1]));
      gpuio::add_open_file(*opened);
    });
    const gpuio::Bytes votes = group.reduce<1>(MPI_MAX, {group.vote(failure)})[0];
    if (votes != 0 && !failure) gpuio::remove_open_file(*opened);
    group.throw_if_failed(votes, failure);
    opened->join(std::move(group));
    *file = opened.release();
  });
}

gpuio_result gpuio_core_close(gpuio_file* file) {
  const gpuio_result result = guarded([&] { gpuio::drain_and_check(*file); });
  guarded([&] { file->print_statistics(); });
  gpuio::remove_open_file(*file);
  delete file;
  return result;
}

gpuio_result gpuio_core_sync(gpuio_file* file) {
  const gpuio::Statistics::Scope recording(file->statistics());
  const gpuio::Timed timed("sync");
  const gpuio_result pending = guarded([&] { gpuio::drain_and_check(*file); });
  const gpuio_result synced = guarded([&] { file->sync(); });
  return pending.error != MPI_SUCCESS ? pending : synced;
}

void gpuio_core_set_view(gpuio_file* file, gpuio_view* view) {
  guarded([&] { gpuio::drain(file); });
  // If this fails, the MPI gets the application's own view.
  guarded([&] { file->substitute().apply(*view); });
}

gpuio_result gpuio_core_get_view(gpuio_file* file, gpuio_view* view) {
  return guarded([&] { file->substitute().undo(*view); });
}

gpuio_result gpuio_core_changed(gpuio_file* file, MPI_Info info) {
  return guarded([&] { file->changed(info); });
}

MPI_Info gpuio_core_plain_hints(MPI_Comm opening, MPI_Info info) {
  MPI_Info plain = info;
  // If this fails, the MPI gets the application's own hints.
  guarded([&] { plain = gpuio::plain_hints(opening, info); });
  return plain;
}

gpuio_result gpuio_core_show_settings(gpuio_file* file, MPI_Info info) {
  return guarded([&] {
    const gpuio::Settings settings = file->settings();
    for (const gpuio::Setting& setting : gpuio::setting_table()) {
      const std::string value = setting.format(settings).substr(0, MPI_MAX_INFO_VAL - 1);
      gpuio::check_mpi(PMPI_Info_set(info, setting.hint().c_str(), value.c_str()));
    }
  });
}

int gpuio_core_plainly_host(const void* buffer, MPI_Datatype type) {
  try {
    return gpuio::plainly_host(buffer, type) ? 1 : 0;
  } catch (const std::exception&) {
    return 0;  // gpuio_core_access will meet the failure again, and report it.
  }
}

int gpuio_core_access(gpuio_file* file, const gpuio_access* access, MPI_Status* status,
                      MPI_Request* request, gpuio_result* result) {
  const gpuio::Statistics::Scope recording(file->statistics());
  const gpuio::Timed timed(gpuio::title_of(*access));
  gpuio::Started ended;
  bool passed = false;
  *result = guarded([&] {
    const auto started = gpuio::dispatch(*file, *access);
    passed = !started;
    if (passed) return;
    ended = *started;
    if (access->nonblocking != 0 && ended.request == MPI_REQUEST_NULL) {
      ended.request = gpuio::finished_request(ended.moved);
    }
  });
  if (passed) {
    gpuio::count_host_call(*access);
    return 0;
  }
  if (access->nonblocking != 0) {
    *request = ended.request;
  } else if (status != MPI_STATUS_IGNORE && status != nullptr) {
    gpuio::set_count(*status, ended.moved);
    status->MPI_ERROR = result->error;
  }
  return 1;
}

void gpuio_core_hold_pointer(gpuio_file* file, int hold) {
  if (hold != 0) {
    file->pointer_mutex().lock();
  } else {
    file->pointer_mutex().unlock();
  }
}

void gpuio_core_poll(MPI_Request request) {
  guarded([&] { gpuio::poll_request(request); });
}

int gpuio_core_tie(MPI_File handle, const char* api, void* stream_or_event) {
  return guarded([&] {
           gpuio::File* file = gpuio::find_open_file(handle);
           if (file == nullptr) {
             throw gpuio::Failure(MPI_ERR_FILE, "the file is not open, or gpuio is off for it");
           }
           file->set_tie({api, stream_or_event});
         })
      .error;
}

int gpuio_core_use_context(void* context, int use) {
  return guarded([&] {
           if (use == 0) gpuio::drain(nullptr);
           if (!gpuio::use_context(context, use != 0)) {
             throw gpuio::Error(gpuio::Cause::argument, "Level Zero is not loaded or not built in");
           }
           // Some of the pinned memory may belong to that context.
           if (use == 0) gpuio::release_kept_memory();
         })
      .error;
}

int gpuio_core_error(int error_class, const char* message) {
  return guarded([&] { throw gpuio::Failure(error_class, message); }).error;
}
