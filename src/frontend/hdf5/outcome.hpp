#pragma once

#include <optional>

#include "frontend/common/status.hpp"
#include "frontend/hdf5/library.hpp"

namespace gpuio::hdf5 {

// The first failure of one of the application's calls. Every HDF5 call clears the error stack, and
// some of our questions fail by design, so the stack is kept aside and reported once at the end.
class Outcome {
 public:
  explicit Outcome(const Library& h5);
  Outcome(const Outcome&) = delete;
  Outcome& operator=(const Outcome&) = delete;

  // Takes the result of the real call, before any other. Returns what to tell the other ranks.
  std::optional<wrapper::Failure> record(herr_t result);

  template <class Body>
  void attempt(Body body) {
    wrapper::attempt(failure_, body);
  }

  // Must be the last use of HDF5, after every Id is gone. Returns what the call `name` should.
  herr_t conclude(const char* name);

 private:
  const Library& h5_;
  H5E_auto2_t handler_ = nullptr;
  void* handler_data_ = nullptr;
  std::optional<wrapper::Failure> failure_;
  hid_t stack_ = -1;  // Set if the failure is HDF5's.
};

// One of the application's calls.
struct Call {
  const Library& h5;
  const char* name;
};

// Fails a call that the library is not fit for. Its error stack may be out of reach too.
herr_t refuse(const char* name, const std::string& reason);

// Runs `body` with a new Outcome, and returns what the call should.
template <class Body>
herr_t guarded(Call call, Body body) {
  if (!call.h5.refusal().empty()) return refuse(call.name, call.h5.refusal());
  Outcome outcome(call.h5);
  outcome.attempt([&] { body(outcome); });
  return outcome.conclude(call.name);
}

// For questions whose failure changes nothing.
template <class Body>
void quietly(const Library& h5, Body body) {
  if (!h5.refusal().empty()) return;
  Outcome quiet(h5);
  std::optional<wrapper::Failure> ignored;
  attempt(ignored, body);
  quiet.conclude("");
}

}  // namespace gpuio::hdf5
