#include "direct/fast_path.hpp"

namespace gpuio {

std::optional<Bytes> run_fast_path(Descriptor& /*file*/, const Job& /*job*/) {
  because("not direct: not built");
  return std::nullopt;
}

}  // namespace gpuio
