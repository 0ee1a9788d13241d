// The application's GPU work that a job comes after.
#pragma once

#include "independent/job.hpp"

namespace gpuio {

using Fences = std::vector<std::unique_ptr<Fence>>;

// Marks that work as it stands now. The job's copies will wait for nothing themselves.
Fences take_fences(const File& file, Job& job);

// Forgets the fences that have passed, and returns whether all have.
bool have_passed(Fences& fences);

// Whether the file, or this thread, is tied to a stream or an event.
bool has_stream_order(const File& file);

// For a job that runs at once: waits for the file's stream or event, if it has one.
void follow_stream_order(const File& file, Job& job);

}  // namespace gpuio
