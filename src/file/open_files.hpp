// The files that the frontends have taken, by the application's handle.
#pragma once

#include "file/file.hpp"

namespace gpuio {

void add_open_file(File& file);
void remove_open_file(const File& file);

// Starts the drains of all, and waits for what each has deferred, or for all that it has pending.
void finish_open_files(bool only_deferred);

// Null for a file that no frontend has taken.
File* find_open_file(MPI_File handle);

// Whether any file has had a budget for write-behind.
inline std::atomic<bool> any_file_defers{false};

// The last that this thread has added. It may have been closed since.
MPI_File last_opened();

}  // namespace gpuio
