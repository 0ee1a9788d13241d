#include "device/hip_queue.hpp"

namespace gpuio::hip {
namespace {

// A box as HIP's copies take it.
struct Copy {
  Copy(Direction direction, Bases bases, const Box& box)
      : to(side(bases.at + box.at, box, &Axis::step)),
        from(side(bases.packed + box.packed, box, &Axis::packed_step)) {
    if (direction == Direction::read) return;
    std::swap(to, from);
    kind = bases.packed_on_device ? hipMemcpyDeviceToDevice : hipMemcpyDeviceToHost;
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

}  // namespace

HipQueue::~HipQueue() {
  hip_.quietly_on(device_, [&] {
    if (life_.over(hip_)) return;
    if (completed_ < queued_) static_cast<void>(hip_.hipStreamSynchronize(stream_));
    for (hipEvent_t event : events_) {
      if (event != nullptr) static_cast<void>(hip_.hipEventDestroy(event));
    }
    if (stream_ != nullptr) static_cast<void>(hip_.hipStreamDestroy(stream_));
  });
}

void HipQueue::begin(Sync sync) {
  hip_.wait_beyond_default_stream(device_, sync);
  hip_.on(device_, [&] {
    if (stream_ == nullptr) {
      // The streams of one priority share four hardware queues, so at the usual one a copy could
      // wait behind the application's kernels.
      constexpr int kHighest = -1;
      hipStream_t created = nullptr;
      hip_.check(hip_.hipStreamCreateWithPriority(&created, hipStreamNonBlocking, kHighest),
                 "creating a stream");
      stream_ = created;
    }
    if (sync != Sync::default_stream) return;
    ++queued_;
    hip_.check(hip_.hipEventRecord(event(kMarks), nullptr), kWaitingForApplication);
    hip_.check(hip_.hipStreamWaitEvent(stream_, event(kMarks), 0), kWaitingForApplication);
  });
}

void HipQueue::copy(Direction direction, Bases bases, const Box& box) {
  hip_.on(device_, [&] { hip_.check(submit(direction, bases, box), copying(direction)); });
}

void HipQueue::copy_pieces(Direction direction, Bases bases, const std::vector<Piece>& pieces) {
  hip_.on(device_, [&] {
    for (const Piece& piece : pieces) {
      hip_.check(submit(direction, bases, {piece.at, piece.packed, piece.width, {}, {}}),
                 copying(direction));
    }
  });
}

void HipQueue::set(int mark) {
  marks_.at(mark) = queued_;
  if (!hip_.may_ask_events()) return;
  hip_.on(device_,
          [&] { hip_.check(hip_.hipEventRecord(event(mark), stream_), "recording an event"); });
}

// Without events, a mark is reached once the whole stream has been.
bool HipQueue::ask(int mark, hipError_t (*of_event)(hipEvent_t),
                   hipError_t (*of_stream)(hipStream_t)) {
  if ((mark < kMarks ? marks_.at(mark) : queued_) <= completed_) return true;
  const bool by_event = mark < kMarks && hip_.may_ask_events();
  hipError_t result = hipSuccess;
  hip_.on(device_, [&] { result = by_event ? of_event(event(mark)) : of_stream(stream_); });
  if (result == hipErrorNotReady) return false;
  hip_.check(result, "waiting for a copy");
  completed_ = by_event ? marks_.at(mark) : queued_;
  return true;
}

void HipQueue::wait(int mark) { ask(mark, hip_.hipEventSynchronize, hip_.hipStreamSynchronize); }

bool HipQueue::reached(int mark) { return ask(mark, hip_.hipEventQuery, hip_.hipStreamQuery); }

void HipQueue::finish() { wait(kMarks); }

void HipQueue::launch(hipFunction_t function, unsigned groups, unsigned group_size,
                      void** arguments) {
  ++queued_;
  hip_.on(device_, [&] {
    hip_.check(hip_.hipModuleLaunchKernel(function, groups, 1, 1, group_size, 1, 1, 0, stream_,
                                          arguments, nullptr),
               "launching the kernel");
  });
}

hipEvent_t HipQueue::event(int index) {
  hipEvent_t& event = events_.at(index);
  if (event == nullptr) {
    hipEvent_t created = nullptr;
    hip_.check(hip_.hipEventCreateWithFlags(&created, hipEventDisableTiming), "creating an event");
    event = created;
  }
  return event;
}

hipError_t HipQueue::submit(Direction direction, Bases bases, const Box& box) {
  ++queued_;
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

}  // namespace gpuio::hip
