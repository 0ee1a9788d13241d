// Errors on their way to becoming MPI error codes.
#pragma once

#include <mpi.h>

#include <exception>
#include <optional>
#include <string>

namespace gpuio {

// An error code from the MPI underneath.
struct MpiError : std::exception {
  MpiError(int error_code, bool handler_ran, int errno_left = 0)
      : code(error_code), reported(handler_ran), number(errno_left) {}
  int code;
  bool reported;
  int number;  // The errno value behind it, if that is known.
};

inline void check_mpi(int code) {
  if (code != MPI_SUCCESS) throw MpiError(code, false);
}

// An error as a value, for where unwinding would leave another rank or thread waiting.
class Failure {
 public:
  Failure(int error_class, std::string message)
      : class_(error_class), message_(std::move(message)) {}

  // Makes no MPI call, so any thread may use it. No method throws for lack of memory.
  static Failure from_current_exception();

  int error_class() const;
  std::string message() const;

  // Asks the MPI now what its code means, so that any thread may use those two.
  void settle();

  // A bare class from the MPI, which is what ROMIO gives the ranks that did not fail themselves.
  bool vague() const {
    return original_code_ != MPI_SUCCESS && original_code_ == error_class() && message_.empty();
  }

  // A code of that class, whose string gives the message.
  int code() const;

  // Whether the file's error handler has run for this failure.
  bool reported() const { return reported_; }
  void set_reported(bool reported) { reported_ = reported; }

 private:
  int class_;
  std::string message_;
  int original_code_ = MPI_SUCCESS;
  bool reported_ = false;
};

// Runs `step` unless an earlier one has failed.
template <class Step>
void attempt(std::optional<Failure>& failure, Step&& step) {
  if (failure) return;
  try {
    step();
  } catch (...) {
    failure = Failure::from_current_exception();
  }
}

}  // namespace gpuio
