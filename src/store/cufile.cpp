#include "store/cufile.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <string>

#include "device/cuda_driver.hpp"
#include "store/cufile_abi.hpp"
#include "support/immortal.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

// Well under the most that Linux moves in one call, which cuFile's compatibility mode ends in.
constexpr Bytes kLargestCall = kGiB;

struct Declined : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string failure_of(const std::string& call, Bytes error) {
  // These two are all that it says of a disk whose file system it cannot look up.
  const bool unknown_disk =
      error == cufile::kHandleNotRegistered || error == cufile::kInternalError;
  return call + " gave error " + std::to_string(error) +
         (unknown_disk ? "; the disk probably has no udev record in /run/udev/data" : "");
}

struct Api {
  SharedLibrary library = SharedLibrary::load("libcufile.so.0");
  cufile::DriverOpen* open = library.require<cufile::DriverOpen*>("cuFileDriverOpen");
  cufile::HandleRegister* add = library.require<cufile::HandleRegister*>("cuFileHandleRegister");
  cufile::HandleDeregister* remove =
      library.require<cufile::HandleDeregister*>("cuFileHandleDeregister");
  cufile::Read* read = library.require<cufile::Read*>("cuFileRead");
  cufile::Write* write = library.require<cufile::Write*>("cuFileWrite");
};

// Opening can take seconds, so it is tried once. The application may use cuFile too, so it is never
// closed.
struct Driver {
  Driver() {
    try {
      api.emplace(Api{});
      if (access("/proc/modules", R_OK) != 0)
        throw Error(Cause::io, "there is no /proc/modules, without which cuFileDriverOpen hangs");
      const int error = api->open().error;
      if (error != cufile::kSuccess && error != cufile::kDriverAlreadyOpen) {
        why_not = failure_of("cuFileDriverOpen", error);
      }
    } catch (const Error& error) {
      why_not = error.what();
    }
  }

  std::optional<Api> api;
  std::string why_not;
};

// cuFile opens descriptors of its own, and closing them drops the process's locks. So a file stays
// registered until it is closed.
class Registration final : public Descriptor::Attachment {
 public:
  static const Registration& of(Descriptor& file) {
    const auto& found = static_cast<const Registration&>(
        file.attachment([](Descriptor& descriptor) -> std::unique_ptr<Attachment> {
          return std::make_unique<Registration>(descriptor.direct_number());
        }));
    if (found.api_ == nullptr) throw Declined(found.why_not_);
    return found;
  }

  explicit Registration(int number) {
    const Driver& driver = immortal<Driver>();
    why_not_ = driver.why_not;
    if (!driver.api || !why_not_.empty()) return;
    cufile::Description description{};
    description.type = cufile::kOpaqueDescriptor;
    description.handle.number = number;
    const int error = driver.api->add(&handle_, &description).error;
    if (error == cufile::kSuccess) {
      api_ = &*driver.api;
    } else {
      why_not_ = failure_of("cuFileHandleRegister", error);
    }
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration() override {
    if (api_ != nullptr) api_->remove(handle_);
  }

  // cuFile finds a buffer that the application has registered by its `base`.
  void transfer(Direction direction, Range in_file, Address base, Address address) const {
    const Timed timed(Phase::file);
    const bool writing = direction == Direction::write;
    const std::string call = writing ? "cuFileWrite" : "cuFileRead";
    for (Bytes done = 0; done < in_file.size();) {
      const Bytes size = std::min(in_file.size() - done, kLargestCall);
      const Bytes at = in_file.begin + done;
      const Bytes from_base = address - base + done;
      const Bytes moved = writing ? api_->write(handle_, pointer_to(base), size, at, from_base)
                                  : api_->read(handle_, pointer_to(base), size, at, from_base);
      const int error = errno;
      if (moved == -1 && error == EINTR) continue;
      if (moved == -1) throw Declined(system_error(call + " failed", error).what());
      if (moved < 0) throw Declined(failure_of(call, -moved));
      if (moved == 0) throw Declined(call + " moved nothing");
      done += moved;
    }
  }

 private:
  const Api* api_ = nullptr;
  cufile::Handle handle_ = nullptr;
  std::string why_not_;
};

struct Cuda {
  CudaDriver driver{SharedLibrary::load("libcuda.so.1")};
};

CUcontext context_of(const CudaDriver& cuda, Address address) {
  std::array attributes{CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  CUcontext context = nullptr;
  std::uint64_t managed = 0;
  std::array<void*, 2> results{&context, &managed};
  cuda.check(cuda.cuPointerGetAttributes(2, attributes.data(), results.data(), address.bits()),
             "classifying the buffer");
  if (context == nullptr || managed != 0) {
    throw Declined("the buffer is managed, pool or virtual memory");
  }
  return context;
}

}  // namespace

bool move_with_cufile(Descriptor& file, Direction direction, Range in_file, Address allocation,
                      Address first) {
  try {
    const CudaDriver& cuda = immortal<Cuda>().driver;
    const CudaScope scope(cuda, context_of(cuda, first));
    Registration::of(file).transfer(direction, in_file, allocation, first);
  } catch (const Declined& reason) {
    because(std::string("not cufile: ") + reason.what());
    return false;
  }
  if (direction == Direction::write) file.mark_written();
  count(Path::cufile, in_file.size());
  return true;
}

}  // namespace gpuio
