#include "file/hints.hpp"

#include <array>

#include "support/failure.hpp"
#include "support/parse.hpp"

namespace gpuio {

void Hints::update(HintLookup lookup) {
  const auto positive = [&](const char* key, Bytes& into) {
    const auto value = parse_size(lookup(key).value_or(""));
    if (value && *value > 0) into = *value;
  };
  positive("cb_buffer_size", cb_buffer_size);
  positive("cb_nodes", cb_nodes);
  positive("striping_unit", striping_unit);
  positive("striping_factor", striping_factor);
  if (const auto text = lookup("romio_cb_write")) cb_write = parse_switch(*text);
  if (const auto text = lookup("romio_cb_read")) cb_read = parse_switch(*text);
  for (const char* key : {"cray_cb_write_lock_mode", "romio_lustre_cb_lock_ahead_write",
                          "romio_lustre_cb_lock_ahead_read"}) {
    if (const auto text = lookup(key)) vendor_locks = vendor_locks || parse_switch(*text) != false;
  }
}

std::optional<std::string> info_value(MPI_Info info, const std::string& key) {
  if (info == MPI_INFO_NULL) return std::nullopt;
  std::array<char, MPI_MAX_INFO_VAL + 1> value;
  int found = 0;
  check_mpi(PMPI_Info_get(info, key.c_str(), MPI_MAX_INFO_VAL, value.data(), &found));
  if (found == 0) return std::nullopt;
  return value.data();
}

}  // namespace gpuio
