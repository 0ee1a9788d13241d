// Exceptions become MPI error codes here.
#include "api/core.h"

#include <mutex>

#include "api/compress.h"
#include "api/dispatch.hpp"
#include "api/lifetime.hpp"
#include "api/request.hpp"
#include "file/open_files.hpp"
#include "file/plain_hints.hpp"
#include "support/must_allocate.hpp"
#include "support/timed.hpp"
#include "support/timeline.hpp"
#include "writebehind/drain_after_close.hpp"
#include "writebehind/drain_mark.hpp"
#include "writebehind/snapshot.hpp"
#include "writebehind/write_behind.hpp"

struct gpuio_file : gpuio::File {
  using File::File;
  // From the open to the close. Deferred writes may keep the file for longer.
  std::shared_ptr<gpuio_file> self;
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
  return kTitles[(access.direction == GPUIO_READ ? 1 : 0) +
                 (access.manner == GPUIO_NONBLOCKING ? 2 : 0) + (access.collective != 0 ? 4 : 0)];
}

int on_finalize(MPI_Comm /*comm*/, int /*key*/, void* /*value*/, void* /*state*/) {
  const int error = gpuio_core_before_finalize();
  guarded([] {
    release_devices();
    SharedMemory::release_kept();
    Network::release_kept();
    release_kept_memory();
  });
  return error;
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
  const gpuio::Bytes start = gpuio::timeline::now();
  return guarded([&] {
    gpuio::Team team(comm);
    std::optional<gpuio::Failure> failure;
    std::shared_ptr<gpuio_file> opened;
    gpuio::attempt(failure, [&] {
      // A frontend that has run out of memory still comes here, so that every rank hears of it.
      if (handle == nullptr || gpuio::before_this_open().out_of_memory) throw std::bad_alloc();
      gpuio::Reserve::refill();
      gpuio::watch_finalize();
      opened = std::make_shared<gpuio_file>(gpuio::MpiFile(*ops, handle),
                                            gpuio::File::Opened{name, mode},
                                            gpuio::settings_from_environment());
    });
    if (!gpuio::agree_on_open(opened.get(), std::move(team), info, failure)) return;
    *file = opened.get();
    opened->self = opened;
    if (opened->statistics() != nullptr && opened->statistics()->traced())
      gpuio::timeline::add("open", {start, gpuio::timeline::now()},
                           gpuio::timeline::Track::this_thread);
  });
}

gpuio_result gpuio_core_close(gpuio_file* file) {
  const std::shared_ptr<gpuio_file> owner = std::move(file->self);
  const gpuio::Statistics::Scope recording(file->statistics());
  const gpuio::Timed timed("close");
  return guarded([&] { gpuio::close_file(owner); });
}

void gpuio_core_wait_for_name(const char* name) {
  if (name != nullptr) guarded([&] { gpuio::DrainMark::wait_for(name); });
}

int gpuio_core_wait_for_folder(int at, const char* path, int removes) {
  return gpuio::wait_for_folder_of(at, path, removes != 0) ? 0 : EIO;
}

void gpuio_core_before_abort() { gpuio::wait_for_closed_files(); }

int gpuio_core_before_finalize() {
  return guarded([] {
           gpuio::finish_job();
           gpuio::release_abandoned_requests();
           gpuio::Engine::stop();
         })
      .error;
}

gpuio_result gpuio_core_resized(gpuio_file* file, MPI_Offset size) {
  return guarded([&] { gpuio::note_size(*file, size); });
}

gpuio_result gpuio_core_drain_from(gpuio_file* file, MPI_Offset offset) {
  return guarded([&] { gpuio::drain_from(*file, offset < 0 ? gpuio::kNoLimit : offset); });
}

gpuio_result gpuio_core_drain(gpuio_file* file) {
  return guarded([&] { file->backlog().drain(); });
}

MPI_Offset gpuio_core_deferred_end(gpuio_file* file) { return file->backlog().end(); }

void gpuio_core_may_defer(const void* begin, size_t size) {
  gpuio::mark_raw_data(begin, static_cast<gpuio::Bytes>(size));
}

int gpuio_core_flush() { return guarded(gpuio::flush_all_files).error; }

gpuio_result gpuio_core_sync(gpuio_file* file) {
  const gpuio::Statistics::Scope recording(file->statistics());
  const gpuio::Timed timed("sync");
  return guarded([&] { gpuio::sync_file(*file); });
}

void gpuio_core_set_view(gpuio_file* file, gpuio_view* view) {
  // If this fails, the MPI gets the application's own view.
  guarded([&] { file->propose_view(*view); });
}

void gpuio_core_view_ended(gpuio_file* file, int accepted) { file->settle_view(accepted != 0); }

void gpuio_core_moved_pointer(gpuio_file* file, MPI_Offset position) {
  const std::lock_guard lock(file->pointer().mutex);
  file->pointer().known = position < 0 ? std::nullopt : std::optional<gpuio::Bytes>(position);
}

gpuio_result gpuio_core_get_view(gpuio_file* file, gpuio_view* view) {
  return guarded([&] { file->substitute().undo(*view); });
}

gpuio_result gpuio_core_type_extent(gpuio_file* file, MPI_Datatype type, MPI_Count* extent) {
  return guarded([&] {
    if (const auto own = file->substitute().stored_as())
      *extent = gpuio::decode(type, *own).extent.size();
  });
}

gpuio_result gpuio_core_changed(gpuio_file* file, MPI_Info info) {
  return guarded([&] { file->changed(info); });
}

MPI_Info gpuio_core_plain_hints(MPI_Comm opening, const char* name, int* mode, MPI_Info info) {
  if (opening == MPI_COMM_NULL && info == MPI_INFO_NULL) return info;
  MPI_Info plain = info;
  const auto translate = [&] { plain = gpuio::plain_hints({opening, name, mode}, info); };
  // If this fails, the MPI gets the application's own hints. A set_view needs equal hints on all
  // ranks, so there it must not fail for lack of memory.
  guarded([&] { opening == MPI_COMM_NULL ? gpuio::must_allocate(translate) : translate(); });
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

int gpuio_core_access(gpuio_file* file, const gpuio_access* access, MPI_Status* status,
                      MPI_Request* request, gpuio_result* result) {
  if (gpuio::compress::is_placeholder(access->buffer)) {
    gpuio::compress::catch_write(access->offset, access->count, access->type, status);
    *result = {MPI_SUCCESS, 0};
    return 1;
  }
  const gpuio::Statistics::Scope recording(file->statistics());
  const gpuio::Timed timed(gpuio::title_of(*access));
  gpuio::Started ended;
  MPI_Request made = MPI_REQUEST_NULL;
  bool passed = false;
  *result = guarded([&] {
    const auto started = gpuio::dispatch(*file, *access);
    passed = !started;
    if (passed) return;
    ended = *started;
    if (access->manner == GPUIO_SPLIT) file->split = ended.later;
    if (access->manner == GPUIO_NONBLOCKING) made = gpuio::request_for(*file, ended);
  });
  if (passed) return 0;
  if (access->manner == GPUIO_NONBLOCKING) {
    *request = made;
  } else if (status != MPI_STATUS_IGNORE && status != nullptr) {
    gpuio::set_count(*status, ended.moved);
    status->MPI_ERROR = result->error;
  }
  return 1;
}

gpuio_result gpuio_core_end_split(gpuio_file* file, MPI_Status* status) {
  const gpuio::Operation::Pointer split = std::move(file->split);
  if (!split) return {MPI_SUCCESS, 0};
  const gpuio_result result = guarded([&] {
    split->wait();
    if (split->outcome().failure && split->claim_report())
      throw gpuio::Failure(*split->outcome().failure);
  });
  gpuio::set_count(*status, split->outcome().moved);
  status->MPI_ERROR = result.error;
  return result;
}

void gpuio_core_hold_pointer(gpuio_file* file, int hold) {
  if (hold != 0) {
    file->pointer().mutex.lock();
    file->pointer().known.reset();
  } else {
    file->pointer().mutex.unlock();
  }
}

int gpuio_core_complete(const gpuio_completion* call, int (*next)(const void*), const void* state) {
  return gpuio::complete_requests(*call, [&] { return next(state); });
}

int gpuio_core_request_failure(int forget) {
  int& error = gpuio::failure_given_to_mpi();
  return forget != 0 ? std::exchange(error, MPI_SUCCESS) : error;
}

int gpuio_core_wants_threads() {
  gpuio::Settings settings;
  guarded([&] {
    for (const gpuio::Setting& setting : gpuio::setting_table()) {
      setting.parse(setting.default_value, settings);
      if (const char* text = std::getenv(setting.variable().c_str())) setting.parse(text, settings);
    }
  });
  return settings.enable && (settings.write_behind > 0 || settings.snapshot > 0) ? 1 : 0;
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
           if (use == 0) gpuio::finish_open_files(false);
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
