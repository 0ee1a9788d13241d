// The process's timeline, in the Trace Event format that Perfetto opens.
#pragma once

#include <string>

#include "support/bytes.hpp"

namespace gpuio::timeline {

// Creates PREFIX.RANK.json, unless the process has tried that before. A failure draws one message.
void open(const std::string& prefix, int rank);

enum class Track { this_thread, its_own };

// Does nothing without a file. The title needs no quoting in JSON.
// It continues the thread's last range, if that has the same title and began at `merges_from` or
// later.
void add(const char* title, Range nanoseconds, Track track, Bytes merges_from = kNoLimit) noexcept;

Bytes now() noexcept;

// The file is whole JSON after each flush.
void flush() noexcept;

}  // namespace gpuio::timeline
