// Writes that return once their bytes have been copied. docs/write-behind.md describes them.
#pragma once

#include "independent/transfer.hpp"
#include "writebehind/copy.hpp"

namespace gpuio {

// Until it is called again, this thread's writes from these bytes are raw data of a library.
void mark_raw_data(const void* begin, Bytes size);

// Where a format library's close would not wait for the drain, puts the drain off for a moment.
void note_write(File& file, const Job& job);

// Whether the job is a write that the settings, the file and its library allow to be deferred.
bool may_defer(File& file, const Job& job);

// Returns when the placed job may go to the file as it is: no deferred write is in its way.
void wait_for_backlog(File& file, const Job& job);

// Defers as much of a placed job as there is room for, and writes the rest. Returns nothing if none
// of it is deferred. A nonblocking call is deferred whole or not at all, and goes on until its copy
// is made.
std::optional<Started> defer(File& file, Job& job, Manner manner);

// Defers a run of an aggregator's window, whole or not at all. It drains after `gate` has finished.
bool defer_window(File& file, const Job& run, const Operation::Pointer& gate);

}  // namespace gpuio
