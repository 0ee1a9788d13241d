#include "frontend/hdf5/outcome.hpp"

#include <cstdio>

namespace gpuio::hdf5 {

Outcome::Outcome(const Library& h5) : h5_(h5) {
  unsigned modern = 0;
  if (h5.H5Eauto_is_v2(H5E_DEFAULT, &modern) < 0 || modern == 0) return;
  h5.H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_);
  if (handler_ != nullptr) h5.H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::optional<wrapper::Failure> Outcome::record(herr_t result) {
  if (result >= 0) return std::nullopt;
  if (failure_) return failure_;
  stack_ = h5_.H5Eget_current_stack();
  return failure_.emplace(wrapper::kInvalid, "HDF5 has failed; see that rank's error stack");
}

herr_t Outcome::conclude(const char* name) {
  if (failure_ && stack_ < 0) {
    // Made anew each time, since H5close ends them. The stack keeps them alive.
    const hid_t owner = h5_.H5Eregister_class("gpuio", "gpuio", PACKAGE_VERSION);
    const hid_t major = h5_.H5Ecreate_msg(owner, H5E_MAJOR, "Device memory");
    const hid_t minor = h5_.H5Ecreate_msg(owner, H5E_MINOR, "Cannot transfer");
    stack_ = h5_.H5Ecreate_stack();
    h5_.H5Epush2(stack_, "libgpuio-hdf5", name, 0, owner, major, minor, "%s", failure_->what());
    for (const hid_t id : {minor, major, owner}) h5_.H5Idec_ref(id);
  }
  if (handler_ != nullptr) h5_.H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_);
  if (!failure_) return 0;
  h5_.H5Eset_current_stack(stack_);
  if (handler_ != nullptr) handler_(H5E_DEFAULT, handler_data_);
  return -1;
}

herr_t refuse(const char* name, const std::string& reason) {
  std::fprintf(stderr, "gpuio: %s: %s\n", name, reason.c_str());
  return -1;
}

}  // namespace gpuio::hdf5
