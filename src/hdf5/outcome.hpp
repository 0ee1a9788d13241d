#pragma once

#include <exception>

#include "hdf5/library.hpp"

namespace gpuio::hdf5 {

// The first failure of one of the application's calls. Every HDF5 call clears the error stack, and
// some of our questions fail by design, so the stack is kept aside and reported once at the end.
class Outcome {
 public:
  explicit Outcome(const Library& h5);
  Outcome(const Outcome&) = delete;
  Outcome& operator=(const Outcome&) = delete;

  bool failed() const { return failed_; }
  void fail(const char* reason);
  // Takes the result of the real call, before any other.
  void record(herr_t result);

  template <class Body>
  void attempt(Body body) {
    try {
      body();
    } catch (const std::exception& error) {
      fail(error.what());
    }
  }

  // Must be the last use of HDF5, after every Id is gone. Returns what the call `name` should.
  herr_t conclude(const char* name);

 private:
  const Library& h5_;
  H5E_auto2_t handler_ = nullptr;
  void* handler_data_ = nullptr;
  bool failed_ = false;
  hid_t stack_ = -1;
  std::string reason_;
};

// Fails a call that the library is not fit for. Its error stack may be out of reach too.
herr_t refuse(const char* name, const std::string& reason);

}  // namespace gpuio::hdf5
