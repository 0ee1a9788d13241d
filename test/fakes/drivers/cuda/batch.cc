// cuMemcpyBatchAsync, with failIdx (12.8) and without (13.0).
#include <algorithm>
#include <utility>

#include "cuda/per_thread.h"
#include "cuda/transfer.h"

#if CUDA_VERSION >= 12080
#undef cuMemcpyBatchAsync

namespace softgpu::cuda {
namespace {

struct Batch {
  const CUdeviceptr* to;
  const CUdeviceptr* from;
  const size_t* sizes;
  size_t count;
  const CUmemcpyAttributes* attributes;
  const size_t* first_copies;
  size_t attribute_count;

  CUmemcpySrcAccessOrder order_of(size_t copy) const {
    const size_t* next = std::upper_bound(first_copies, first_copies + attribute_count, copy);
    return attributes[next - first_copies - 1].srcAccessOrder;
  }
};

void check(const Batch& batch) {
  require_value(batch.to && batch.from && batch.sizes && batch.count > 0, "an empty batch");
  require_value(batch.attributes && batch.first_copies && batch.attribute_count > 0,
                "a batch without attributes");
  for (size_t i = 0; i < batch.attribute_count; ++i) {
    const size_t first = batch.first_copies[i];
    require_value(first < batch.count && (i == 0 ? first == 0 : first > batch.first_copies[i - 1]),
                  "attribute indices must rise from 0");
    const auto order = batch.attributes[i].srcAccessOrder;
    require_value(
        order >= CU_MEMCPY_SRC_ACCESS_ORDER_STREAM && order <= CU_MEMCPY_SRC_ACCESS_ORDER_ANY,
        "no source access order");
  }
}

void start(const Batch& batch, size_t& failed, CUstream handle) {
  const StreamPtr stream = find_stream(handle);
  const ContextPtr context = context_or_current(stream->context);
  require_value(stream != context->legacy, "a batch on the legacy stream");
  check(batch);
  std::vector<Transfer> copies;
  for (failed = 0; failed < batch.count; ++failed) {
    const Shape shape{batch.sizes[failed]};
    require_value(!shape.empty(), "an empty copy in a batch");
    copies.push_back({shape, resolve(anywhere(batch.to[failed]), shape),
                      resolve(anywhere(batch.from[failed]), shape)});
    if (batch.order_of(failed) == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL) {
      copies.back().take_snapshot();
    }
  }
  failed = SIZE_MAX;
  const auto registered = [](CUdeviceptr address) {
    return engine().memory.any_registered(address, address + 1);
  };
  if (!takes_host_pointers() && (std::any_of(batch.to, batch.to + batch.count, registered) ||
                                 std::any_of(batch.from, batch.from + batch.count, registered))) {
    note_violation("a batch with the host's address of registered memory");
    engine().scheduler.set_sticky(CUDA_ERROR_ILLEGAL_ADDRESS);
  }

  // Last first: the members of a batch have no order.
  const Signals before{enqueue(*stream, {})->done};
  Signals members;
  for (auto copy = copies.rbegin(); copy != copies.rend(); ++copy) {
    members.push_back(engine().submit(copy_task(std::move(*copy)), before)->done);
  }
  enqueue(*stream, {}, std::move(members));
}

CUresult batch_call(const char* symbol, const Batch& batch, size_t* failed_index, CUstream stream) {
  size_t failed = SIZE_MAX;
  const CUresult result = call(symbol, CallType::kCopy, [&] { start(batch, failed, stream); });
  if (failed_index != nullptr) *failed_index = failed;
  if (result == CUDA_SUCCESS) {
    pass_time_until(Clock::now() + kBatchMemberCost * static_cast<int64_t>(batch.count - 1));
  }
  return result;
}

}  // namespace

SOFTGPU_EXPORT CUresult cuMemcpyBatchAsync(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes,
                                           size_t count, CUmemcpyAttributes* attributes,
                                           size_t* first_copies, size_t attribute_count,
                                           size_t* failed_index, CUstream stream) {
  return batch_call(__func__, {to, from, sizes, count, attributes, first_copies, attribute_count},
                    failed_index, stream);
}

SOFTGPU_EXPORT CUresult cuMemcpyBatchAsync_v2(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes,
                                              size_t count, CUmemcpyAttributes* attributes,
                                              size_t* first_copies, size_t attribute_count,
                                              CUstream stream) {
  return batch_call(__func__, {to, from, sizes, count, attributes, first_copies, attribute_count},
                    nullptr, stream);
}

SOFTGPU_PER_THREAD(cuMemcpyBatchAsync, _ptsz, 9)
SOFTGPU_PER_THREAD(cuMemcpyBatchAsync_v2, _ptsz, 8)

}  // namespace softgpu::cuda
#endif
