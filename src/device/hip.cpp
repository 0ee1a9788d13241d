// AMD GPUs, through the HIP runtime of ROCm 5, 6 or 7, whichever headers this was built with.
#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "device/device.hpp"
#include "device/shelf.hpp"
#include "support/error.hpp"
#include "support/function_ref.hpp"
#include "support/pages.hpp"
#include "support/shared_library.hpp"

namespace gpuio {
namespace {

constexpr const char* kWaiting = "waiting for the application's GPU work";

const char* copying(Direction direction) {
  return direction == Direction::write ? "copying from the GPU" : "copying to the GPU";
}

// hipPointerAttribute_t. ROCm 6 renamed its first member and renumbered the values.
struct Attributes {
  int type;
  int device;
  void* device_pointer;
  void* host_pointer;
  int managed;
  unsigned flags;
};
static_assert(sizeof(Attributes) == sizeof(hipPointerAttribute_t));

// All but the optional ones are in ROCm 5.0.
struct Symbols {
  SharedLibrary library;
  GPUIO_SYMBOL(hipRuntimeGetVersion);
  GPUIO_SYMBOL(hipGetErrorName);
  GPUIO_SYMBOL(hipGetLastError);
  GPUIO_SYMBOL(hipPeekAtLastError);
  GPUIO_SYMBOL(hipGetDevice);
  GPUIO_SYMBOL(hipSetDevice);
  GPUIO_SYMBOL(hipGetStreamDeviceId);
  GPUIO_SYMBOL(hipDeviceSynchronize);
  GPUIO_SYMBOL(hipPointerGetAttribute);
  GPUIO_SYMBOL(hipPointerGetAttributes);
  GPUIO_SYMBOL(hipMemGetAddressRange);
  GPUIO_SYMBOL(hipMalloc);
  GPUIO_SYMBOL(hipHostMalloc);
  GPUIO_SYMBOL(hipHostFree);
  GPUIO_SYMBOL(hipHostRegister);
  GPUIO_SYMBOL(hipHostUnregister);
  GPUIO_SYMBOL(hipStreamCreateWithFlags);
  GPUIO_SYMBOL(hipStreamDestroy);
  GPUIO_SYMBOL(hipStreamSynchronize);
  GPUIO_SYMBOL(hipStreamWaitEvent);
  GPUIO_SYMBOL(hipEventCreateWithFlags);
  GPUIO_SYMBOL(hipEventDestroy);
  GPUIO_SYMBOL(hipEventQuery);
  GPUIO_SYMBOL(hipEventRecord);
  GPUIO_SYMBOL(hipEventSynchronize);
  GPUIO_SYMBOL(hipMemcpy);
  GPUIO_SYMBOL(hipMemcpyAsync);
  GPUIO_SYMBOL(hipMemcpy2DAsync);
  GPUIO_SYMBOL(hipMemcpy3DAsync);
  GPUIO_OPTIONAL_SYMBOL(hipThreadExchangeStreamCaptureMode, hipError_t(hipStreamCaptureMode*));
  // Of the HSA runtime, which HIP links and starts.
  GPUIO_OPTIONAL_SYMBOL(hsa_system_get_info, int(int, void*));
};

// Makes a device current, and lifts the bans of another thread's graph capture, for one scope.
class Scope {
 public:
  Scope(const Symbols& hip, int device) : hip_(hip), device_(device) {
    result_ = hip.hipGetDevice(&outer_);
    if (result_ == hipSuccess && outer_ != device) result_ = hip.hipSetDevice(device);
    exchange_mode();
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    exchange_mode();
    if (result_ == hipSuccess && outer_ != device_) static_cast<void>(hip_.hipSetDevice(outer_));
  }

  hipError_t result() const { return result_; }

 private:
  void exchange_mode() {
    // If the first exchange fails, a second would leave the thread in our mode.
    relax_ = relax_ && hip_.hipThreadExchangeStreamCaptureMode(&mode_) == hipSuccess;
  }

  const Symbols& hip_;
  int device_;
  int outer_ = 0;
  hipError_t result_;
  bool relax_ = hip_.hipThreadExchangeStreamCaptureMode != nullptr;
  hipStreamCaptureMode mode_ = hipStreamCaptureModeRelaxed;
};

// Calls the runtime in ways that the application cannot notice.
class Runtime : public Symbols {
 public:
  explicit Runtime(SharedLibrary loaded) : Symbols{std::move(loaded)} {}

  // Every HIP call starts the runtime, even a query. HSA can be asked without starting it.
  bool started() const {
    if (major_ != 0) return true;
    constexpr int kVersionMajor = 0;  // HSA_SYSTEM_INFO_VERSION_MAJOR
    std::uint64_t answer = 0;
    if (hsa_system_get_info != nullptr && hsa_system_get_info(kVersionMajor, &answer) != 0)
      return false;
    unnoticed([&] {
      int version = 0;
      if (hipRuntimeGetVersion(&version) == hipSuccess) major_ = version / 10'000'000;
    });
    return major_ != 0;
  }

  bool is_device_memory(const Attributes& attributes) const {
    return attributes.managed != 0 || attributes.type == (major_ < 6 ? 1 : 2);
  }

  void check(hipError_t result, const char* action) const {
    if (result != hipSuccess)
      throw Error(Cause::io, std::string(hipGetErrorName(result)) + " while " + action);
  }

  // Leaves the thread's last error as it was. Before ROCm 7 even a call that succeeds overwrites
  // it, and nothing can put it back, so while one is pending another thread makes the calls.
  void unnoticed(FunctionRef<void()> calls) const {
    if (hipPeekAtLastError() == hipSuccess) {
      const auto clear = [](const Runtime* hip) { static_cast<void>(hip->hipGetLastError()); };
      const std::unique_ptr<const Runtime, decltype(clear)> afterwards(this, clear);
      return calls();
    }
    if (major_ >= 7) return calls();
    std::exception_ptr failure;
    std::thread([&] {
      try {
        calls();
      } catch (...) {
        failure = std::current_exception();
      }
    }).join();
    if (failure) std::rethrow_exception(failure);
  }

  void on(int device, FunctionRef<void()> calls) const {
    unnoticed([&] {
      const Scope scope(*this, device);
      check(scope.result(), "selecting the buffer's GPU");
      calls();
    });
  }

  // For destructors, which have nobody to tell.
  void quietly_on(int device, FunctionRef<void()> calls) const noexcept {
    try {
      on(device, calls);
    } catch (const std::exception&) {
      // The runtime has shut down, and has taken its objects with it.
    }
  }

  // Unlike hipGetDevice, this leaves the last error alone. The null stream is the current
  // device's, which the first call gives to a new thread.
  int device_of(hipStream_t stream) const {
    static_cast<void>(hipPeekAtLastError());
    const int device = hipGetStreamDeviceId(stream);
    if (device < 0) check(hipErrorInvalidHandle, "finding the GPU of a stream");
    return device;
  }

  // Unique to an allocation or registration. Zero for other memory.
  std::uint64_t identity(void* memory) const {
    std::uint64_t id = 0;
    hipError_t result = hipSuccess;
    unnoticed(
        [&] { result = hipPointerGetAttribute(&id, HIP_POINTER_ATTRIBUTE_BUFFER_ID, memory); });
    if (result != hipErrorInvalidValue && result != hipErrorInvalidDevicePointer)
      check(result, "checking for a device reset");
    return result == hipSuccess ? id : 0;
  }

  // Nothing if the runtime has failed.
  std::optional<std::uint64_t> identity_if_known(void* memory) const noexcept {
    try {
      return identity(memory);
    } catch (const std::exception&) {
      return std::nullopt;
    }
  }

  hipEvent_t new_event(unsigned flags) const {
    hipEvent_t event = nullptr;
    check(hipEventCreateWithFlags(&event, hipEventDisableTiming | flags), "creating an event");
    return event;
  }

  // Waits for what `sync` asks for, apart from the default stream of `device`.
  void wait_beyond_default_stream(int device, Sync sync) const {
    if (sync == Sync::none) return;
    // A hipMemcpy would have waited for the current GPU, whose kernels may write to this one.
    if (const int current = device_of(nullptr); current != device) {
      on(current, [&] {
        check(sync == Sync::device ? hipDeviceSynchronize() : hipStreamSynchronize(nullptr),
              kWaiting);
      });
    }
    if (sync == Sync::device) on(device, [&] { check(hipDeviceSynchronize(), kWaiting); });
  }

 private:
  mutable std::atomic<int> major_{0};
};

// The time between two resets of a device. A reset destroys our streams, whose addresses may then
// be given to the application's, and HIP tells of it only by freeing the device's memory.
struct Life {
  void* witness = nullptr;  // One byte of that memory. Never freed: hipFree waits for kernels.
  std::uint64_t id = 0;

  bool known() const { return id != 0; }
  bool over(const Runtime& hip) const { return known() && hip.identity(witness) != id; }
};

// A box as HIP's copies take it.
struct Copy {
  Copy(Direction direction, Bases bases, const Box& box)
      : to(side(bases.at + box.at, box, &Axis::step)),
        from(side(bases.packed + box.packed, box, &Axis::packed_step)) {
    if (direction == Direction::read) return;
    std::swap(to, from);
    kind = hipMemcpyDeviceToHost;
  }

  static hipPitchedPtr side(Address address, const Box& box, Bytes Axis::*step) {
    const Bytes height = box.slices.count > 1 ? box.slices.*step / box.rows.*step : box.rows.count;
    return {pointer_to(address), static_cast<size_t>(box.rows.*step),
            static_cast<size_t>(box.width), static_cast<size_t>(height)};
  }

  hipPitchedPtr to;
  hipPitchedPtr from;
  hipMemcpyKind kind = hipMemcpyHostToDevice;
};

class HipQueue final : public Queue {
 public:
  HipQueue(const Runtime& hip, int device, Life life) : hip_(hip), device_(device), life_(life) {}

  ~HipQueue() override {
    hip_.quietly_on(device_, [&] {
      if (life_.over(hip_)) return;
      if (busy_) static_cast<void>(hip_.hipStreamSynchronize(stream_));
      for (hipEvent_t event : events_) {
        if (event != nullptr) static_cast<void>(hip_.hipEventDestroy(event));
      }
      if (stream_ != nullptr) static_cast<void>(hip_.hipStreamDestroy(stream_));
    });
  }

  const Life& life() const { return life_; }

  void begin(Sync sync) override {
    hip_.wait_beyond_default_stream(device_, sync);
    hip_.on(device_, [&] {
      if (stream_ == nullptr) {
        hipStream_t created = nullptr;
        hip_.check(hip_.hipStreamCreateWithFlags(&created, hipStreamNonBlocking),
                   "creating a stream");
        stream_ = created;
      }
      if (sync != Sync::default_stream) return;
      hip_.check(hip_.hipEventRecord(event(kMarks), nullptr), kWaiting);
      hip_.check(hip_.hipStreamWaitEvent(stream_, event(kMarks), 0), kWaiting);
    });
  }

  void copy(Direction direction, Bases bases, const Box& box) override {
    hip_.on(device_, [&] { hip_.check(submit(direction, bases, box), copying(direction)); });
  }

  void copy_pieces(Direction direction, Bases bases, const std::vector<Piece>& pieces) override {
    hip_.on(device_, [&] {
      for (const Piece& piece : pieces) {
        hip_.check(submit(direction, bases, {piece.at, piece.packed, piece.width, {}, {}}),
                   copying(direction));
      }
    });
  }

  void set(int mark) override {
    newest_mark_ = mark;
    hip_.on(device_,
            [&] { hip_.check(hip_.hipEventRecord(event(mark), stream_), "recording an event"); });
  }

  void wait(int mark) override {
    if (events_.at(mark) == nullptr) return;
    hip_.on(device_,
            [&] { hip_.check(hip_.hipEventSynchronize(event(mark)), "waiting for a copy"); });
    if (mark == newest_mark_) busy_ = false;
  }

  bool reached(int mark) override {
    if (events_.at(mark) == nullptr) return true;
    hipError_t result = hipSuccess;
    hip_.on(device_, [&] { result = hip_.hipEventQuery(event(mark)); });
    if (result == hipErrorNotReady) return false;
    hip_.check(result, "waiting for a copy");
    if (mark == newest_mark_) busy_ = false;
    return true;
  }

  void finish() override {
    if (!busy_) return;
    hip_.on(device_, [&] { hip_.check(hip_.hipStreamSynchronize(stream_), "waiting for a copy"); });
    busy_ = false;
  }

 private:
  hipEvent_t event(int index) {
    hipEvent_t& event = events_.at(index);
    if (event == nullptr) event = hip_.new_event(hipEventDefault);
    return event;
  }

  hipError_t submit(Direction direction, Bases bases, const Box& box) {
    busy_ = true;
    newest_mark_ = -1;
    const Copy copy(direction, bases, box);
    if (box.rows.count == 1)
      return hip_.hipMemcpyAsync(copy.to.ptr, copy.from.ptr, box.width, copy.kind, stream_);
    if (box.slices.count == 1) {
      return hip_.hipMemcpy2DAsync(copy.to.ptr, copy.to.pitch, copy.from.ptr, copy.from.pitch,
                                   box.width, box.rows.count, copy.kind, stream_);
    }
    hipMemcpy3DParms whole{};
    whole.srcPtr = copy.from;
    whole.dstPtr = copy.to;
    whole.extent = make_hipExtent(box.width, box.rows.count, box.slices.count);
    whole.kind = copy.kind;
    hipError_t result = hip_.hipMemcpy3DAsync(&whole, stream_);
    if (result != hipErrorInvalidValue) return result;
    // HIP counts the whole slices in an allocation, and may refuse a box that ends in part of one.
    Box slice{box.at, box.packed, box.width, box.rows, {}};
    for (Bytes i = 0; i < box.slices.count; ++i) {
      if ((result = submit(direction, bases, slice)) != hipSuccess) break;
      slice.at += box.slices.step;
      slice.packed += box.slices.packed_step;
    }
    return result;
  }

  const Runtime& hip_;
  int device_;
  Life life_;
  hipStream_t stream_ = nullptr;
  std::array<hipEvent_t, kMarks + 1> events_{};  // The last one orders us after the default stream.
  bool busy_ = false;
  int newest_mark_ = -1;  // The mark that nothing was queued after.
};

// An event on each of a few streams.
class HipFence final : public Fence {
 public:
  HipFence(const Runtime& hip, Life life) : hip_(hip), life_(life) {}

  ~HipFence() override {
    for (const Mark& mark : marks_) {
      hip_.quietly_on(mark.device, [&] {
        if (!life_.over(hip_)) static_cast<void>(hip_.hipEventDestroy(mark.event));
      });
    }
  }

  void add(int device, hipStream_t stream) {
    // Its work is this thread's alone, so no other may make the calls.
    if (stream == hipStreamPerThread) static_cast<void>(hip_.hipGetLastError());
    hip_.on(device, [&] {
      marks_.reserve(marks_.size() + 1);
      marks_.push_back({device, hip_.new_event(hipEventBlockingSync)});
      hip_.check(hip_.hipEventRecord(marks_.back().event, stream), kWaiting);
    });
  }

  bool passed() override { return ask(hip_.hipEventQuery); }
  void wait() override { ask(hip_.hipEventSynchronize); }

 private:
  struct Mark {
    int device;
    hipEvent_t event;
  };

  bool ask(hipError_t (*question)(hipEvent_t)) const {
    if (life_.over(hip_)) throw Error(Cause::io, "the GPU was reset while a transfer was pending");
    return std::all_of(marks_.begin(), marks_.end(), [&](const Mark& mark) {
      hipError_t result = hipSuccess;
      hip_.on(mark.device, [&] { result = question(mark.event); });
      if (result != hipErrorNotReady) hip_.check(result, kWaiting);
      return result == hipSuccess;
    });
  }

  const Runtime& hip_;
  Life life_;
  std::vector<Mark> marks_;
};

// Registered pages where possible: they outlive a device reset, and can be huge.
class HipPinned final : public PinnedMemory {
 public:
  // Pins `in_place`, or with null, memory of its own.
  HipPinned(const Runtime& hip, int device, std::byte* in_place, Bytes size)
      : hip_(hip), device_(device), pages_(in_place == nullptr ? allocate_pages(size) : Pages()) {
    hip.on(device, [&] {
      data_ = pages_ ? pages_.get() : in_place;
      registered_ = hip.hipHostRegister(data_, size, hipHostRegisterPortable) == hipSuccess;
      if (registered_) return;
      pages_.reset();
      if (in_place != nullptr ||
          hip.hipHostMalloc(&data_, size, hipHostMallocPortable) != hipSuccess)
        data_ = nullptr;
    });
    if (data_ != nullptr) identity_ = hip.identity_if_known(data_);
  }

  // Pages that stay registered keep their address, or the runtime would mistake its next owner.
  ~HipPinned() override {
    if (data_ == nullptr) return;
    bool unpinned = false;
    hip_.quietly_on(device_, [&] {
      const std::uint64_t now = hip_.identity(data_);
      unpinned = now == 0 || (identity_ && now != identity_) ||
                 (registered_ ? hip_.hipHostUnregister : hip_.hipHostFree)(data_) == hipSuccess;
    });
    if (!unpinned) static_cast<void>(pages_.release());
  }

  std::byte* data() const override { return static_cast<std::byte*>(data_); }
  bool intact() const override { return identity_ && hip_.identity_if_known(data_) == identity_; }

 private:
  const Runtime& hip_;
  int device_;
  Pages pages_;
  void* data_ = nullptr;
  bool registered_ = false;
  std::optional<std::uint64_t> identity_;
};

class HipDevice final : public Device {
 public:
  // A pitch must be below 2^31 - 1, and ROCm 5 works out a slice's in 32 bits. The time for a row
  // is a guess.
  HipDevice(const Runtime& hip, int ordinal)
      : Device({"hip", INT_MAX - 1, INT_MAX, 10.0, &hip}), hip_(hip), ordinal_(ordinal) {}

  std::unique_ptr<Queue> take_queue() override {
    while (auto queue = idle_.take()) {
      if (!static_cast<HipQueue&>(*queue).life().over(hip_)) return queue;
    }
    return std::make_unique<HipQueue>(hip_, ordinal_, life());
  }

  // Without a life to compare, a queue lasts one transfer, which no reset may interrupt.
  void keep_queue(std::unique_ptr<Queue> queue) override {
    if (static_cast<HipQueue&>(*queue).life().known()) idle_.put(std::move(queue));
  }

  void release_queues() override { idle_.clear(); }

  // The very call that the application would have made, where a queue takes five.
  void copy_now(Direction direction, Bases bases, Bytes size, Sync sync) override {
    if (sync == Sync::none) return Device::copy_now(direction, bases, size, sync);
    hip_.wait_beyond_default_stream(ordinal_, sync);
    const Copy copy(direction, bases, {0, 0, size, {}, {}});
    hip_.on(ordinal_, [&] {
      hip_.check(hip_.hipMemcpy(copy.to.ptr, copy.from.ptr, size, copy.kind), copying(direction));
    });
  }

  std::unique_ptr<Fence> fence(Sync sync) override {
    if (sync != Sync::default_stream) {
      hip_.wait_beyond_default_stream(ordinal_, sync);
      return nullptr;
    }
    auto fence = std::make_unique<HipFence>(hip_, life());
    fence->add(ordinal_, nullptr);
    if (const int current = hip_.device_of(nullptr); current != ordinal_)
      fence->add(current, nullptr);
    return fence;
  }

  std::unique_ptr<Fence> fence_on(void* handle) override {
    auto* const stream = static_cast<hipStream_t>(handle);
    auto fence = std::make_unique<HipFence>(hip_, life());
    fence->add(hip_.device_of(stream == hipStreamPerThread ? nullptr : stream), stream);
    return fence;
  }

  std::unique_ptr<PinnedMemory> pin(Bytes size) override { return pin_in_place(nullptr, size); }

  std::unique_ptr<PinnedMemory> pin_in_place(std::byte* data, Bytes size) override {
    auto memory = std::make_unique<HipPinned>(hip_, ordinal_, data, size);
    return memory->data() == nullptr ? nullptr : std::move(memory);
  }

 private:
  Life life() {
    const std::lock_guard lock(mutex_);
    if (life_.witness != nullptr && !life_.over(hip_)) return life_;
    life_ = {};
    hip_.on(ordinal_, [&] {
      void* witness = nullptr;
      if (hip_.hipMalloc(&witness, 1) == hipSuccess)
        life_ = {witness, hip_.identity_if_known(witness).value_or(0)};
    });
    return life_;
  }

  const Runtime& hip_;
  int ordinal_;
  Shelf idle_;
  std::mutex mutex_;
  Life life_;
};

class Hip final : public Vendor {
 public:
  explicit Hip(SharedLibrary library) : hip_(std::move(library)) {}

  std::optional<Allocation> locate(Address address) override {
    const std::optional<int> ordinal = owner_of(address);
    if (!ordinal) return std::nullopt;
    void* base = nullptr;
    size_t size = 0;
    hip_.unnoticed([&] {
      hip_.check(hip_.hipMemGetAddressRange(&base, &size, pointer_to(address)),
                 "finding the buffer's allocation");
    });
    const Range bounds = range_around(address, address_of(base), size);
    return Allocation{bounds, bounds, &device(*ordinal)};
  }

  bool may_own(Address address) override { return owner_of(address).has_value(); }

  void release_queues() override {
    const std::lock_guard lock(mutex_);
    for (auto& [ordinal, device] : devices_) device.release_queues();
  }

 private:
  std::optional<int> owner_of(Address address) const {
    if (address.null() || !hip_.started()) return std::nullopt;
    Attributes attributes{};
    hipError_t result = hipSuccess;
    hip_.unnoticed([&] {
      result = hip_.hipPointerGetAttributes(reinterpret_cast<hipPointerAttribute_t*>(&attributes),
                                            pointer_to(address));
    });
    if (result == hipSuccess && hip_.is_device_memory(attributes)) return attributes.device;
    // ROCm 5 refuses memory that it does not know. Whatever other reason there is (no device, a
    // forked child), host memory stays usable.
    const bool unknown =
        result == hipSuccess || result == hipErrorInvalidValue || result == hipErrorNoDevice;
    if (!unknown && !cpu_can_read(address)) hip_.check(result, "classifying the buffer");
    return std::nullopt;
  }

  Device& device(int ordinal) {
    const std::lock_guard lock(mutex_);
    return devices_.try_emplace(ordinal, hip_, ordinal).first->second;
  }

  Runtime hip_;
  std::mutex mutex_;
  std::map<int, HipDevice> devices_;
};

}  // namespace

std::unique_ptr<Vendor> open_hip() {
  // The last is for a copy that a Python wheel carries.
  for (const char* soname :
       {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"}) {
    if (auto library = SharedLibrary::if_loaded(soname))
      return std::make_unique<Hip>(std::move(*library));
  }
  return nullptr;
}

}  // namespace gpuio
