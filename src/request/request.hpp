// gpuio's MPI requests, which are generalized requests.
#pragma once

#include <mpi.h>

#include <functional>
#include <memory>
#include <optional>

#include "file/file.hpp"

namespace gpuio {

struct Outcome {
  Bytes moved = 0;
  std::optional<Failure> failure;
};

// A transfer that goes on after the call that started it.
class Operation {
 public:
  virtual ~Operation() = default;

  // Does what it can without waiting, on a thread that may call MPI. Gives the outcome once.
  virtual std::optional<Outcome> advance() = 0;
};

void set_count(MPI_Status& status, Bytes moved);

MPI_Request finished_request(Bytes moved);

// Whether the MPI calls back while it waits for a request, as MPICH's extension does.
bool requests_are_polled();

// Whether it does that, or lets another thread complete a request.
bool requests_can_end_later();

// For an operation that waits for other ranks. Needs requests_are_polled().
MPI_Request collective_request(File& file, std::shared_ptr<Operation> operation);

// For an operation that a worker runs. Needs requests_can_end_later().
struct WorkerRequest {
  MPI_Request handle;
  std::function<void()> when_done;  // For the worker to call, unless it is empty.
};
WorkerRequest worker_request(File& file, std::shared_ptr<Operation> operation);

// Does what the MPI's poll would, if the request is one of ours.
void poll_request(MPI_Request handle);

// Waits for the file's operations, or with null for all of them.
void drain(const File* file);

// Drains the file. Throws the first failure that no wait has returned, and forgets the others.
void drain_and_check(const File& file);

}  // namespace gpuio
