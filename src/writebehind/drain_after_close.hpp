// Deferred writes that outlive their file's close, and what becomes of failures that nobody asks
// for.
#pragma once

#include "file/file.hpp"

namespace gpuio {

// Runs `closing` once the file's deferred writes have ended.
void drain_after_close(File& file, const Operation::Pointer& closing);

// Before a name is made, changed or removed: waits for the closed files of its folder. Returns
// false if one of them has failed, once, unless it is that very file that is to be removed. Any
// thread may call it, and it makes no MPI call.
bool wait_for_folder_of(int at, const char* path, bool removes);

// Before the job is ended by force: waits for the closed files, but not for long.
void wait_for_closed_files();

void print_loss(const Failure& failure);

// Waits for the deferred writes of all files. Throws the first failure that has not been told.
void flush_all_files();

// The same at the end of the job: a failure is printed, and makes the exit status a failure.
void finish_job();

// Has `exit` finish the job too.
void watch_exit();

}  // namespace gpuio
