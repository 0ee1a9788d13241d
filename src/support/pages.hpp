#pragma once

#include <memory>

#include "support/address.hpp"

namespace gpuio {

struct Unmap {
  Bytes size = 0;
  void operator()(std::byte* data) const noexcept;
};
using Pages = std::unique_ptr<std::byte, Unmap>;

// Anonymous memory, in huge pages where the size and the kernel allow. A forked child finds zeros.
Pages allocate_pages(Bytes size);

// Whether the CPU can read this address, without the risk of trying.
bool cpu_can_read(Address address);

}  // namespace gpuio
