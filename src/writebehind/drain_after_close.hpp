// Deferred writes that outlive their file's close, and what becomes of failures that nobody asks
// for.
#pragma once

#include "file/file.hpp"
#include "store/drain_mark.hpp"

namespace gpuio {

// Keeps a file that the application has closed until its deferred writes have ended.
void drain_after_close(std::shared_ptr<File> file, std::unique_ptr<DrainMark> mark);

// Waits for the deferred writes of all files. Throws the first failure that has not been told.
void flush_all_files();

// The same at the end of the job: a failure is printed, and makes the exit status a failure.
void finish_job();

// Has `exit` finish the job too.
void watch_exit();

}  // namespace gpuio
