#include "device/hsa_queue.hpp"

namespace gpuio {
namespace {

constexpr std::size_t kMostRunning = 256;

// A copy takes its signal from 1 to 0, or below that if it fails.
hsa_signal_value_t await(const HsaRuntime& hsa, hsa_signal_t signal) {
  hsa_signal_value_t value = 1;
  while (value > 0) {
    value = hsa.hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                          HSA_WAIT_STATE_BLOCKED);
  }
  return value;
}

}  // namespace

void HsaRuntime::check(hsa_status_t status, const char* action) const {
  if (status == HSA_STATUS_SUCCESS) return;
  const char* text = nullptr;
  const bool named = hsa_status_string(status, &text) == HSA_STATUS_SUCCESS && text != nullptr;
  const std::string name = named ? text : "HSA status " + std::to_string(status);
  throw Error(Cause::io, name.substr(0, name.find(':')) + " while " + action);
}

HsaQueue::~HsaQueue() {
  if (!hsa_.queries.started()) return;
  for (const hsa_signal_t signal : running_) {
    await(hsa_, signal);
    hsa_.hsa_signal_destroy(signal);
  }
  for (const hsa_signal_t signal : spare_) hsa_.hsa_signal_destroy(signal);
}

void HsaQueue::begin(Sync sync) {
  if (sync == Sync::device)
    warn_once(
        "gpuio_sync=device needs HIP, which is not loaded; finish the GPU's work before each call");
}

bool HsaQueue::complete(Bytes copies, bool waiting) {
  while (completed_ < copies) {
    const hsa_signal_t oldest = running_.front();
    const hsa_signal_value_t value =
        waiting ? await(hsa_, oldest) : hsa_.hsa_signal_load_scacquire(oldest);
    if (value > 0) return false;
    if (value < 0) throw Error(Cause::io, "HSA reports that a copy has failed");
    spare_.push_back(oldest);
    running_.pop_front();
    ++completed_;
  }
  return true;
}

template <class Start>
hsa_status_t HsaQueue::with_signal(Start start) {
  if (running_.size() == kMostRunning) complete(completed_ + 1, true);
  if (spare_.empty()) {
    spare_.reserve(kMostRunning);
    hsa_signal_t created{};
    hsa_.check(hsa_.hsa_signal_create(1, 0, nullptr, &created), "creating a signal");
    spare_.push_back(created);
  }
  running_.push_back(spare_.back());
  hsa_.hsa_signal_store_relaxed(running_.back(), 1);
  const hsa_status_t status = start(running_.back());
  status == HSA_STATUS_SUCCESS ? spare_.pop_back() : running_.pop_back();
  return status;
}

// As one command, which takes only addresses and pitches that 4 divides.
bool HsaQueue::copy_whole(Direction direction, Bases bases, const Box& box) {
  const auto side = [&](Address first, Bytes Axis::*step) {
    const Bytes slice = box.slices.count > 1 ? box.slices.*step : box.rows.count * box.rows.*step;
    return std::pair(
        hsa_pitched_ptr_t{pointer_to(first - first.past(4)), static_cast<size_t>(box.rows.*step),
                          static_cast<size_t>(slice)},
        hsa_dim3_t{static_cast<std::uint32_t>(first.past(4)), 0, 0});
  };
  auto to = side(bases.at + box.at, &Axis::step);
  auto from = side(bases.packed + box.packed, &Axis::packed_step);
  if ((to.first.pitch | from.first.pitch) % 4 != 0 || to.second.x + box.width > box.rows.step ||
      from.second.x + box.width > box.rows.packed_step) {
    return false;
  }
  const bool out = direction == Direction::write;
  if (out) std::swap(to, from);
  const auto u32 = narrow<std::uint32_t>;
  const hsa_dim3_t extent{u32(box.width), u32(box.rows.count), u32(box.slices.count)};
  return HSA_STATUS_SUCCESS == with_signal([&](hsa_signal_t signal) {
           return hsa_.hsa_amd_memory_async_copy_rect(
               &to.first, &to.second, &from.first, &from.second, &extent, gpu_,
               out ? hsaDeviceToHost : hsaHostToDevice, 0, nullptr, signal);
         });
}

void HsaQueue::copy(Direction direction, Bases bases, const Box& box) {
  // A copy engine knows locked memory by an address of its own, and other host memory not at all.
  const auto host = hsa_.queries.info(bases.packed + box.packed);
  const bool locked = host && host->type == HSA_EXT_POINTER_TYPE_LOCKED;
  if (locked) {
    bases.packed =
        address_of(host->agentBaseAddress) + (bases.packed - address_of(host->hostBaseAddress));
    if (box.rows.count > 1 && copy_whole(direction, bases, box)) return;
  }
  const bool out = direction == Direction::write;
  box.for_each_row([&](Bytes at, Bytes packed) {
    std::byte* to = pointer_to(out ? bases.packed + packed : bases.at + at);
    const std::byte* from = pointer_to(out ? bases.at + at : bases.packed + packed);
    const auto start = [&](hsa_signal_t signal) {
      return hsa_.hsa_amd_memory_async_copy(to, out ? cpu_ : gpu_, from, out ? gpu_ : cpu_,
                                            box.width, 0, nullptr, signal);
    };
    hsa_.check(locked ? with_signal(start) : hsa_.hsa_memory_copy(to, from, box.width),
               copying(direction));
  });
}

}  // namespace gpuio
