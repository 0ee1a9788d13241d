// What the ranks of a file do together when it is opened, synced, resized and closed.
#pragma once

#include "file/file.hpp"

namespace gpuio {

// `file` is null on a rank that has failed. Returns false if gpuio is off for the file.
bool agree_on_open(File* file, Team team, MPI_Info info, std::optional<Failure>& failure);

// Each waits for the pending calls, and throws a failure that this rank has not been told of.
void sync_file(File& file);
void close_file(const std::shared_ptr<File>& file);

// Before a collective call that does not keep the bytes from `offset` on as they are. Returns when
// no rank has any of those deferred.
void drain_from(File& file, Bytes offset);

// After a collective call that has given the file this size.
void note_size(File& file, Bytes size);

// Throws if the file is one whose writer did not finish.
void refuse_incomplete(File& file);

}  // namespace gpuio
