#include "mpi/harness/random_scenario.h"

#include <algorithm>

#include "mpi/harness/world.h"
#include "mpi/model/random_type.h"

namespace suite {
namespace {

class Generator {
 public:
  Generator(const Call& call, uint64_t seed)
      : dice_(seed), scenario_{call, std::vector<Part>(ranks())} {}

  Scenario scenario() {
    scenario_.atomic = dice_.one_in(8);
    scenario_.with_status = !dice_.one_in(10);
    scenario_.external32 = dice_.one_in(8);
    const bool short_file = dice_.one_in(4);
    choose_etype();
    // A host rank gets stock MPI, which is wrong in external32 and at the end of a file.
    choose_buffers(!scenario_.external32 && (writes() || !short_file));
    choose_views();
    if (short_file) cut_file();
    choose_hints();
    if (dice_.one_in(6)) scenario_.hints["gpuio_write_behind"] = "64K";
    if (dice_.one_in(6)) scenario_.hints["gpuio_snapshot"] = "64K";
    return scenario_;
  }

 private:
  bool writes() const { return scenario_.call.writes; }

  void choose_etype() {
    // In external32 one basic type keeps the view's meaning and the end of the file simple.
    if (scenario_.external32 || dice_.one_in(2)) {
      etype_ = dice_.pick<Type>({MPI_SHORT, MPI_INT, MPI_DOUBLE, make.contiguous(3, MPI_INT)});
      leaves_ = {etype_};
    } else {
      leaves_ = {MPI_CHAR, MPI_SHORT, MPI_INT, MPI_FLOAT, MPI_DOUBLE, MPI_LONG_LONG};
    }
  }

  Memory device_memory() {
    const auto memory = dice_.pick<Memory>({Memory::kDevice, Memory::kDevice, Memory::kDevice,
                                            Memory::kDevice, Memory::kManaged, Memory::kPool,
                                            Memory::kOtherContext, Memory::kSubDevice});
    return on_any_rank(!why_unavailable(memory).empty()) ? Memory::kDevice : memory;
  }

  void choose_buffers(bool host_allowed) {
    const int always_on_device = dice_.between(0, ranks() - 1);
    for (int owner = 0; owner < ranks(); ++owner) {
      Part& part = scenario_.parts[owner];
      const int role = owner == always_on_device ? 0 : dice_.between(0, 5);
      const bool on_host = role >= 4 && host_allowed;
      part.memory =
          on_host ? dice_.pick<Memory>({Memory::kHost, Memory::kPinned}) : device_memory();
      const Use use = on_host ? Use::kStockMemory : writes() ? Use::kSource : Use::kDestination;
      part.type = random_type(dice_, use, leaves_, dice_.between(0, 3));
      const bool leaf = part.type.size() == part.type.extent() && part.type.elements().size() == 1;
      part.count = dice_.between(1, leaf ? 400 : kMostInstances);
      part.margin = dice_.one_in(2) ? 0 : dice_.between(1, 70);
      part.from_bottom = !on_host && dice_.one_in(8);
      part.frees_type_early = !on_host && dice_.one_in(4);
      if (role == 3) {
        part = {etype_, 0};
        // Stock ROMIO refuses a null buffer in external32, even with nothing to read.
        part.null_buffer = dice_.one_in(2) && !scenario_.external32;
      }
    }
  }

  View random_view() {
    const int64_t displacement = etype_.size() * dice_.between(0, 9);
    return {displacement, etype_,
            random_type(dice_, Use::kFiletype, {etype_}, dice_.between(0, 3))};
  }

  void choose_views() {
    if (scenario_.call.shared() || dice_.one_in(3)) {
      share_one_view();
    } else {
      interleave_views();
    }
  }

  void share_one_view() {
    const View view = random_view();
    for (Part& part : scenario_.parts) {
      part.view = view;
      part.offset = dice_.between(0, 20);
    }
    const bool may_overlap = !writes() && !scenario_.call.shared() && dice_.one_in(2);
    if (!may_overlap) scenario_.place_in_rank_order();
  }

  // Each tile of the file holds one instance of every rank's own filetype.
  void interleave_views() {
    int64_t tile = 0;
    for (Part& part : scenario_.parts) {
      part.view = random_view();
      part.view.displacement = tile;
      part.offset = dice_.between(0, 20);
      const Piece reach = hull(part.view.filetype.elements());
      tile += reach.offset + reach.bytes;
    }
    for (Part& part : scenario_.parts)
      part.view.filetype = make.resized(part.view.filetype, 0, tile);
  }

  // Every etype starts at a multiple of its size, so none is cut.
  void cut_file() {
    const auto etypes = static_cast<int>(scenario_.end_of_parts() / etype_.size());
    scenario_.file_size = etype_.size() * dice_.between(0, etypes);
  }

  void choose_hints() {
    // ROMIO's two-phase takes a round for each cb_buffer_size of the file that the call spans.
    constexpr int64_t kMostRounds = 150;
    const int64_t least = scenario_.call.collective ? scenario_.end_of_parts() / kMostRounds : 0;
    const int size = dice_.pick<int>({0, 1, 3, 7, 13, 64, 101, 1000, 4097});
    if (size > 0) scenario_.hints = chunks_of(std::max(size, static_cast<int>(least) | 1));
    const auto two_phase = dice_.pick<std::string>({"", "", "enable", "disable"});
    if (!two_phase.empty())
      scenario_.hints[writes() ? "romio_cb_write" : "romio_cb_read"] = two_phase;
    if (dice_.one_in(4)) scenario_.hints["cb_config_list"] = "*:*";
    if (dice_.one_in(2))
      scenario_.hints["cb_nodes"] = std::to_string(dice_.between(1, ranks() + 1));
    if (dice_.one_in(2)) return;
    const auto stripe = dice_.pick<int64_t>({8, 50, 256, 1000, 4096});
    scenario_.hints["striping_unit"] = std::to_string(std::max(stripe, least));
    if (dice_.one_in(2)) scenario_.hints["striping_factor"] = std::to_string(dice_.between(1, 6));
  }

  Dice dice_;
  Scenario scenario_;
  Type etype_ = MPI_BYTE;
  std::vector<Type> leaves_;
};

}  // namespace

Scenario random_scenario(const Call& call, uint64_t seed) {
  return Generator(call, seed).scenario();
}

}  // namespace suite
