#include "device/cuda_queue.hpp"

namespace gpuio {
namespace {

std::optional<unsigned long long> life_of(const CudaDriver& driver, CUcontext context) {
  unsigned long long id = 0;
  if (driver.cuCtxGetId == nullptr || driver.cuCtxGetId(context, &id) != CUDA_SUCCESS)
    return std::nullopt;
  return id;
}

// The fields that 2D and 3D copies share.
template <class Parameters>
Parameters strided(Direction direction, Bases bases, const Box& box) {
  Parameters copy{};
  if (direction == Direction::write) {
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = (bases.at + box.at).bits();
    copy.srcPitch = box.rows.step;
    copy.dstMemoryType = bases.packed_on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
    copy.dstDevice = (bases.packed + box.packed).bits();
    copy.dstHost = pointer_to(bases.packed + box.packed);
    copy.dstPitch = box.rows.packed_step;
  } else {
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = pointer_to(bases.packed + box.packed);
    copy.srcPitch = box.rows.packed_step;
    copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.dstDevice = (bases.at + box.at).bits();
    copy.dstPitch = box.rows.step;
  }
  copy.WidthInBytes = box.width;
  copy.Height = box.rows.count;
  return copy;
}

// Our kernel's blocks go ahead of those that the application has waiting. Copies have no priority.
CUstream create_stream(const CudaDriver& driver) {
  constexpr int kAboveAll = -100;  // The driver clamps it.
  CUstream stream = nullptr;
  driver.check(driver.cuStreamCreateWithPriority != nullptr
                   ? driver.cuStreamCreateWithPriority(&stream, CU_STREAM_NON_BLOCKING, kAboveAll)
                   : driver.cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING),
               "creating a stream");
  return stream;
}

}  // namespace

void wait_beyond_default_stream(const CudaDriver& driver, const CudaScope& scope, Sync sync) {
  if (sync != Sync::none && scope.other_context() != nullptr) {
    // A cudaMemcpy would have waited for the current GPU, whose kernels may write to this one.
    const CudaScope application(driver, scope.other_context());
    driver.check(sync == Sync::device ? driver.cuCtxSynchronize()
                                      : driver.cuStreamSynchronize(CU_STREAM_LEGACY),
                 kWaitingForApplication);
  }
  if (sync == Sync::device) driver.check(driver.cuCtxSynchronize(), kWaitingForApplication);
}

CudaContext::CudaContext(const CudaDriver& cuda, CUcontext context)
    : driver(cuda), handle(context), life(life_of(cuda, context)) {}

bool CudaContext::known_alive() const { return life && life_of(driver, handle) == life; }

void CudaContext::require_alive() const {
  if (!life) return;
  unsigned long long id = 0;
  const CUresult result = driver.cuCtxGetId(handle, &id);
  if (result != CUDA_ERROR_CONTEXT_IS_DESTROYED && result != CUDA_ERROR_INVALID_CONTEXT)
    driver.check(result, kWaitingForApplication);
  if (result != CUDA_SUCCESS || id != *life)
    throw Error(Cause::io, "the GPU was reset while a transfer was pending");
}

CudaQueue::~CudaQueue() {
  // Without a life to compare, a queue lasts one transfer, which no reset may interrupt.
  if (context_.life && !context_.known_alive()) return;
  try {
    const CudaScope scope(driver_, context_.handle);
    if (busy_) driver_.cuStreamSynchronize(stream_);
    for (CUevent event : events_) {
      if (event != nullptr) driver_.cuEventDestroy(event);
    }
    if (stream_ != nullptr) driver_.cuStreamDestroy(stream_);
  } catch (const std::exception&) {
    // The context is gone, and has taken them with it.
  }
}

CUevent CudaQueue::event(int index) {
  CUevent& event = events_.at(index);
  if (event == nullptr) {
    CUevent created = nullptr;
    driver_.check(driver_.cuEventCreate(&created, CU_EVENT_DISABLE_TIMING), "creating an event");
    event = created;
  }
  return event;
}

void CudaQueue::begin(Sync sync) {
  const CudaScope scope(driver_, context_.handle);
  wait_beyond_default_stream(driver_, scope, sync);
  if (stream_ == nullptr) stream_ = create_stream(driver_);
  if (sync == Sync::default_stream) {
    driver_.check(driver_.cuEventRecord(event(kMarks), CU_STREAM_LEGACY), kWaitingForApplication);
    driver_.check(driver_.cuStreamWaitEvent(stream_, event(kMarks), 0), kWaitingForApplication);
  }
}

void CudaQueue::copy(Direction direction, Bases bases, const Box& box) {
  context_.require_alive();  // A snapshot's drain may meet a reset.
  const CudaScope scope(driver_, context_.handle);
  busy_ = true;
  newest_mark_ = -1;
  const CUresult result = submit(direction, bases, box);
  if (result == CUDA_ERROR_INVALID_VALUE && bases.packed_on_device && box.rows.count > 1) {
    // Within a device, the driver may refuse a pitch that it did not choose itself.
    return box.for_each_row([&](Bytes at, Bytes packed) {
      driver_.check(submit(direction, bases, {at, packed, box.width, {}, {}}), copying(direction));
    });
  }
  driver_.check(result, copying(direction));
}

CUresult CudaQueue::submit(Direction direction, Bases bases, const Box& box) {
  if (box.rows.count == 1) {
    const CUdeviceptr at = (bases.at + box.at).bits();
    const Address packed = bases.packed + box.packed;
    if (bases.packed_on_device)
      return driver_.cuMemcpyDtoDAsync_v2(packed.bits(), at, box.width, stream_);
    return direction == Direction::write
               ? driver_.cuMemcpyDtoHAsync(pointer_to(packed), at, box.width, stream_)
               : driver_.cuMemcpyHtoDAsync(at, pointer_to(packed), box.width, stream_);
  }
  if (box.slices.count == 1) {
    const auto copy = strided<CUDA_MEMCPY2D>(direction, bases, box);
    return driver_.cuMemcpy2DAsync(&copy, stream_);
  }
  auto copy = strided<CUDA_MEMCPY3D>(direction, bases, box);
  copy.srcHeight = box.slices.step / box.rows.step;
  copy.dstHeight = box.slices.packed_step / box.rows.packed_step;
  if (direction == Direction::read) std::swap(copy.srcHeight, copy.dstHeight);
  copy.Depth = box.slices.count;
  return driver_.cuMemcpy3DAsync(&copy, stream_);
}

void CudaQueue::copy_pieces(Direction direction, Bases bases, const std::vector<Piece>& pieces) {
#if CUDA_VERSION >= 12080
  if (batches_ && pieces.size() > 1) {
    std::vector<CUdeviceptr> to(pieces.size());
    std::vector<CUdeviceptr> from(pieces.size());
    std::vector<size_t> sizes(pieces.size());
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      to[i] = (bases.at + pieces[i].at).bits();
      from[i] = (bases.packed + pieces[i].packed).bits();
      sizes[i] = pieces[i].width;
    }
    if (direction == Direction::write) to.swap(from);
    CUmemcpyAttributes attributes{};
    attributes.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
    size_t first = 0;
    size_t failed = 0;
    const CudaScope scope(driver_, context_.handle);
    busy_ = true;
    newest_mark_ = -1;
    const CUresult result = driver_.batch_copy(to.data(), from.data(), sizes.data(), pieces.size(),
                                               &attributes, &first, 1, &failed, stream_);
    if (result != CUDA_ERROR_NOT_SUPPORTED) return driver_.check(result, copying(direction));
  }
#endif
  Queue::copy_pieces(direction, bases, pieces);
}

void CudaQueue::launch(CUfunction function, unsigned blocks, unsigned block_size,
                       void** arguments) {
  const CudaScope scope(driver_, context_.handle);
  busy_ = true;
  newest_mark_ = -1;
  driver_.check(driver_.cuLaunchKernel(function, blocks, 1, 1, block_size, 1, 1, 0, stream_,
                                       arguments, nullptr),
                "launching the kernel");
}

void CudaQueue::set(int mark) {
  newest_mark_ = mark;
  const CudaScope scope(driver_, context_.handle);
  driver_.check(driver_.cuEventRecord(event(mark), stream_), "recording an event");
}

void CudaQueue::wait(int mark) {
  if (events_.at(mark) == nullptr) return;
  const CudaScope scope(driver_, context_.handle);
  driver_.check(driver_.cuEventSynchronize(event(mark)), "waiting for a copy");
  if (mark == newest_mark_) busy_ = false;
}

bool CudaQueue::reached(int mark) {
  if (events_.at(mark) == nullptr) return true;
  context_.require_alive();
  const CudaScope scope(driver_, context_.handle);
  const CUresult result = driver_.cuEventQuery(event(mark));
  if (result == CUDA_ERROR_NOT_READY) return false;
  driver_.check(result, "waiting for a copy");
  if (mark == newest_mark_) busy_ = false;
  return true;
}

void CudaQueue::finish() {
  if (!busy_) return;
  const CudaScope scope(driver_, context_.handle);
  driver_.check(driver_.cuStreamSynchronize(stream_), "waiting for a copy");
  busy_ = false;
}

}  // namespace gpuio
