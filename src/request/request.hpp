// gpuio's MPI requests, which are generalized requests.
#pragma once

#include <mpi.h>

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

// Needs requests_are_polled().
MPI_Request polled_request(File& file, std::unique_ptr<Operation> operation);

// Waits for the file's operations, or with null for all of them.
void drain(const File* file);

}  // namespace gpuio
