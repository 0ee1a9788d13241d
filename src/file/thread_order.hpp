#pragma once

#include "file/file.hpp"

namespace gpuio {

// Set by gpuio_order_after, for the transfers that this thread calls for.
inline thread_local StreamOrder thread_order;

// A file's own tie comes before the thread's. There may be no file.
inline StreamOrder stream_order_of(const File* file) {
  return file != nullptr && file->tied() ? file->tie() : thread_order;
}

}  // namespace gpuio
