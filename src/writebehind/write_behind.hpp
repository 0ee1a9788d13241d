// Writes that return once their bytes have been copied. docs/write-behind.md describes them.
#pragma once

#include "independent/transfer.hpp"
#include "writebehind/copy.hpp"

namespace gpuio {

// Until it is called again, this thread's writes from these bytes are raw data of a library.
void mark_raw_data(const void* begin, Bytes size);

// Where the close would not wait for the drain, puts the drain off for a moment.
void note_write(File& file, const Job& job);

// Whether the job is a write that the settings, the file and its library allow to be deferred.
bool may_defer(File& file, const Job& job);

// Returns when the placed job may go to the file as it is: no deferred write is in its way.
void wait_for_backlog(File& file, const Job& job);

// Defers as much of a placed job as the settings and the budgets allow, and runs or starts the
// rest. A nonblocking call is deferred whole or not at all, and goes on until its copy is made.
Started defer_or_start(File& file, Job& job, const CallKind& call);

}  // namespace gpuio
