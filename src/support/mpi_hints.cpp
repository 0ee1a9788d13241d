#include "support/mpi_hints.hpp"

#include <climits>

#include "support/parse.hpp"

namespace gpuio {
namespace {

using Plain = std::optional<std::string>;

template <Bytes least>
Plain number(std::string_view text) {
  const auto value = trim(text) == "-1" ? -1 : parse_size(text);
  return value && *value >= least && *value <= INT_MAX ? Plain(std::to_string(*value)) : Plain();
}

Plain choice(std::string_view text) {
  if (const auto value = parse_switch(text)) return *value ? "enable" : "disable";
  return fold(text) == "auto" || fold(text) == "automatic" ? Plain("automatic") : Plain();
}

Plain boolean(std::string_view text) {
  const auto value = parse_switch(text);
  return value ? Plain(*value ? "true" : "false") : Plain();
}

}  // namespace

const std::vector<MpiHint>& mpi_hint_table() {
  constexpr const char* kBuffer = "a size from 1 byte to 2047M, such as 8388608 or 8M";
  constexpr const char* kSize = "a size up to 2047M, such as 1048576 or 1M";
  constexpr const char* kChoices = "enable, disable or automatic";
  static const auto* const table = new std::vector<MpiHint>{
      {"cb_buffer_size", number<1>, kBuffer, "16777216"},
      {"cb_nodes", number<1>, "a number from 1", nullptr},
      {"striping_unit", number<0>, kSize, nullptr},
      {"striping_factor", number<-1>, "a number, or -1 for all", nullptr},
      {"romio_cb_write", choice, kChoices, "automatic"},
      {"romio_cb_read", choice, kChoices, "automatic"},
      {"romio_ds_write", choice, kChoices, "automatic"},
      {"romio_ds_read", choice, kChoices, "automatic"},
      {"romio_cb_alltoall", choice, kChoices, nullptr},
      {"romio_cb_pfr", choice, kChoices, nullptr},
      {"ind_wr_buffer_size", number<1>, kBuffer, "524288"},
      {"ind_rd_buffer_size", number<1>, kBuffer, "4194304"},
      {"romio_cb_ds_threshold", number<0>, kSize, nullptr},
      {"romio_cb_fr_alignment", number<1>, kBuffer, nullptr},
      {"romio_min_fdomain_size", number<0>, kSize, nullptr},
      {"romio_lustre_coll_threshold", number<0>, kSize, nullptr},
      {"romio_daos_chunk_size", number<0>, kSize, nullptr},
      {"romio_no_indep_rw", boolean, "true or false", "false"},
      {"collective_buffering", boolean, "true or false", nullptr},
      {"direct_read", boolean, "true or false", nullptr},
      {"direct_write", boolean, "true or false", nullptr},
  };
  return *table;
}

const MpiHint* find_mpi_hint(std::string_view key) {
  for (const MpiHint& hint : mpi_hint_table()) {
    if (key == hint.key) return &hint;
  }
  return nullptr;
}

}  // namespace gpuio
