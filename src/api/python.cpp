#include "api/python.h"

#include "api/python_transfer.h"
#include "file/open_files.hpp"
#include "frontend/common/rounds.hpp"

struct gpuio_team : gpuio::wrapper::LibraryFile {
  using LibraryFile::LibraryFile;
};

struct gpuio_transfer : gpuio::PlainTransfer {
  using PlainTransfer::PlainTransfer;
};

namespace gpuio {
namespace {

template <class Body>
int reported(gpuio_reason* reason, Body body) {
  std::optional<wrapper::Failure> failure;
  wrapper::attempt(failure, [&] {
    try {
      body();
    } catch (const Failure& late) {
      throw std::runtime_error(late.message());
    }
  });
  if (failure) *reason = failure->reason;
  return failure ? failure->status : 0;
}

struct Array {
  Bytes address;
  Bytes element_size;
  Bytes rank;
  const int64_t* shape;
  const int64_t* strides;
};

void for_each_array(gpuio_arrays table, FunctionRef<void(const Array&)> visit) {
  for (int64_t left = *table++; left > 0; --left) {
    const Array array{table[0], table[1], table[2], table + 3, table + 3 + table[2]};
    visit(array);
    table = array.strides + array.rank;
  }
}

// Device addresses are opaque, so the offsets count from the first array's.
Address base_of(gpuio_arrays table) { return table[0] > 0 ? Address() + table[1] : Address(); }

Layout layout_of(gpuio_arrays table, Address base) {
  ListBuilder list(Layout::Parts::separate);
  for_each_array(table, [&](const Array& array) {
    Layout layout = Layout::run(array.element_size);
    for (Bytes d = array.rank; d-- > 0;) layout = layout.repeated(array.shape[d], array.strides[d]);
    list.add(layout.shifted(Address() + array.address - base));
  });
  return list.finish();
}

std::optional<wrapper::Memory> memory_of(gpuio_arrays table) {
  std::vector<wrapper::Memory> each;
  std::vector<gpuio_part> parts;
  for_each_array(table, [&](const Array& array) {
    wrapper::Loops loops(array.element_size);
    Bytes size = array.element_size;
    for (Bytes d = array.rank; d-- > 0; size *= array.shape[d])
      loops.enclose(array.shape[d], array.strides[d]);
    each.emplace_back(pointer_to(Address() + array.address), loops.boxes(0));
    parts.push_back({each.back().handle(), wrapper::run(0, size)});
  });
  return parts.empty() ? std::nullopt : std::optional(wrapper::Memory(parts));
}

const wrapper::LibraryFile& team_or_process(const gpuio_team* team) {
  static const wrapper::LibraryFile process;
  return team != nullptr ? *team : process;
}

}  // namespace
}  // namespace gpuio

using gpuio::reported;
namespace wrapper = gpuio::wrapper;

int gpuio_core_team_open(const MPI_Comm* comm, gpuio_team** team, gpuio_reason* reason) {
  return reported(reason, [&] {
    auto made = std::make_unique<gpuio_team>(*comm, 0, nullptr, MPI_INFO_NULL);
    // Only ranks that cannot vote get a window without a limit.
    if (made->window_size(GPUIO_ROUND_OF_ALL) == static_cast<size_t>(gpuio::kNoLimit))
      throw std::runtime_error("the MPI has no communicator left for the ranks to agree on");
    *team = made.release();
  });
}

void gpuio_core_team_close(gpuio_team* team) { delete team; }

int gpuio_core_team_vote(gpuio_team* team, int64_t* value, int code, gpuio_reason* reason) {
  return reported(reason, [&] {
    std::optional<wrapper::Failure> own;
    if (code != 0) own.emplace(code, reason->text);
    *value = gpuio::team_or_process(team).agree({*value}, own)[0];
  });
}

int gpuio_core_cut(const int64_t* axes, size_t rank, uint64_t most, int whole_chunks,
                   void (*visit)(const uint64_t*, const uint64_t*), gpuio_reason* reason) {
  return reported(reason, [&] {
    std::vector<wrapper::Hyperslab1D> slabs;
    wrapper::Cutting cutting{most, {}, whole_chunks != 0};
    for (const int64_t* axis = axes; slabs.size() < rank; axis += 4) {
      const auto field = [&](int i) { return static_cast<wrapper::Index>(axis[i]); };
      slabs.push_back({field(0), field(1), field(2)});
      cutting.chunk.push_back(field(3));
    }
    for (const wrapper::Part& part : wrapper::cut(slabs, cutting))
      visit(part.begin.data(), part.shape.data());
  });
}

int gpuio_core_rounds(gpuio_team* team, gpuio_direction direction, gpuio_arrays arrays,
                      const int64_t* ends, size_t count, int (*call)(size_t, void*, gpuio_reason*),
                      gpuio_reason* reason) {
  return reported(reason, [&] {
    std::optional<wrapper::Memory> memory;
    const wrapper::Elements bytes{1, 1};
    wrapper::Rounds rounds(gpuio::team_or_process(team),
                           {direction, team != nullptr, false, wrapper::kInvalid});
    const auto plan = [&] {
      memory = gpuio::memory_of(arrays);
      for (size_t i = 0; i < count; ++i) {
        const wrapper::Index begin = i > 0 ? ends[i - 1] : 0;
        rounds.add(0, *memory, bytes, wrapper::Range{begin, ends[i] - begin});
      }
    };
    rounds.run(plan, [&](const wrapper::Round& round) -> std::optional<wrapper::Failure> {
      gpuio_reason failure{};
      const int code = call(round.count > 0 ? round.begin()->index : 0, round.window, &failure);
      if (code == 0) return std::nullopt;
      return wrapper::Failure(code, failure.text);
    });
  });
}

int gpuio_core_transfer_start(gpuio_direction direction, int descriptor, const char* name,
                              const char* const* hints, gpuio_arrays arrays, gpuio_arrays places,
                              gpuio_transfer** transfer, gpuio_reason* reason) {
  using gpuio::Direction;
  return reported(reason, [&] {
    gpuio::HintMap given;
    for (; *hints != nullptr; hints += 2) {
      gpuio::check_hint_name(hints[0]);
      given[hints[0]] = hints[1];
    }
    gpuio::any_driver_loaded();
    const gpuio::Address base = gpuio::base_of(arrays);
    const gpuio::Buffer buffer(gpuio::pointer_to(base), gpuio::layout_of(arrays, base));
    auto made =
        std::make_unique<gpuio_transfer>(descriptor, name, given, gpuio::layout_of(places, {}));
    made->start(direction == GPUIO_WRITE ? Direction::write : Direction::read, buffer);
    *transfer = made.release();
  });
}

int gpuio_core_transfer_done(gpuio_transfer* transfer) { return transfer->done() ? 1 : 0; }

int gpuio_core_transfer_end(gpuio_transfer* transfer, gpuio_reason* reason) {
  const std::unique_ptr<gpuio_transfer> owner(transfer);
  return reported(reason, [&] { transfer->end(); });
}

int gpuio_core_drained(const MPI_File* file) {
  gpuio::File* open = gpuio::find_open_file(*file);
  gpuio::Engine::progress();
  return open == nullptr || open->pending().unfinished().empty() ? 1 : 0;
}
