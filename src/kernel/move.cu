// The gather and scatter kernel. scripts/make-ptx compiles it to move.ptx.inc.
#include "indexing.hpp"

#define DEVICE __attribute__((device, always_inline)) inline

namespace {

using gpuio::kernel::Entry;

// Device memory and mapped host memory are both in the global space.
template <class T>
DEVICE auto* global(long long address) {
  return reinterpret_cast<__attribute__((address_space(1))) T*>(address);
}

template <class Unit>
DEVICE void copy(long long to, long long from) {
  *global<Unit>(to) = *global<Unit>(from);
}

}  // namespace

extern "C" __attribute__((global)) void gpuio_move(const gpuio::kernel::Work work) {
  const unsigned thread =
      __nvvm_read_ptx_sreg_ctaid_x() * __nvvm_read_ptx_sreg_ntid_x() + __nvvm_read_ptx_sreg_tid_x();
  const auto move = gpuio::kernel::move_of(work, thread, [](long long address) {
    Entry entry;
    asm volatile("ld.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(entry.at), "=l"(entry.offset_and_width)
                 : "l"(address));
    return entry;
  });
  if (move.idle) return;
  const long long to = work.scatter != 0 ? move.at : move.packed;
  const long long from = work.scatter != 0 ? move.packed : move.at;
  switch (work.unit) {
    case 8:
      return copy<unsigned long long>(to, from);
    case 4:
      return copy<unsigned>(to, from);
    case 2:
      return copy<unsigned short>(to, from);
    default:
      return copy<unsigned char>(to, from);
  }
}
