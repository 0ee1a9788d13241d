#include "compress/ring.hpp"

#include "compress/coder.hpp"
#include "compress/elements.hpp"
#include "compress/workers.hpp"
#include "engine/flow.hpp"
#include "memory/source.hpp"
#include "support/immortal.hpp"

namespace gpuio::compress {
namespace {

// Small chunks share a slot, which repays its copy, its samples and the waking of a thread. The
// number of threads must have no say in this, or it would change the bytes.
constexpr size_t kSlotBytes = 1 << 20;
constexpr size_t kMostInSlot = 256;
// Up to this size, spare slots keep the threads busy while the oldest is still being worked on.
constexpr size_t kLargestWithSpares = 4 << 20;

struct Sizes {
  Sizes(const Request& request, int most_threads)
      : tiles(request.grid.tiles()),
        in_slot(std::min(tiles,
                         std::clamp<size_t>(kSlotBytes / request.chunk_bytes(), 1, kMostInSlot))) {
    const uint64_t turns = (tiles + in_slot - 1) / in_slot;
    const int spares = request.chunk_bytes() <= kLargestWithSpares ? 2 + most_threads / 2 : 1;
    slots =
        static_cast<int>(std::min<uint64_t>(turns, std::min(most_threads + spares, Slot::kMost)));
    threads = turns > 1 ? std::min(most_threads, slots) : 0;
  }

  uint64_t tiles;
  size_t in_slot;
  int slots;
  int threads;
};

Pool::Lease take(size_t size) {
  return immortal<Pool>().take(nullptr, static_cast<Bytes>(size), 0);
}

void fill_with(const std::byte* element, size_t width, std::byte* chunk, size_t size) {
  std::memcpy(chunk, element, width);
  for (size_t done = width; done < size; done *= 2)
    std::memcpy(chunk + done, chunk, std::min(done, size - done));
}

// The file's side of the ring.
class Chunks final : public Stage {
 public:
  Chunks(const Request& request, ChunkStore& store, const Sizes& sizes)
      : request_(request),
        store_(store),
        sizes_(sizes),
        bound_(stored_bound(request.chunk_bytes())),
        workers_(sizes.threads, [this](int slot) { work(loads_.at(slot)); }) {}

  // Gives the slot the next tiles. Returns their bytes in memory, or zero after the last.
  Bytes cut(const Slot& slot) {
    if (next_ == sizes_.tiles) return 0;
    Load& load = loads_.at(slot.index);
    load.first = next_;
    load.stored.assign(std::min<uint64_t>(sizes_.in_slot, sizes_.tiles - next_), {});
    if (!load.rooms) load.rooms = take(sizes_.in_slot * bound_);
    uint64_t elements = 0;
    while (next_ < load.first + load.stored.size())
      elements += request_.grid.tile(next_++).elements;
    return static_cast<Bytes>(elements * request_.width_in_memory());
  }

  bool start(Slot& slot) override {
    Load& load = loads_.at(slot.index);
    load.window = slot.data;
    each_tile(load, [&](const Tile& tile, Stored& stored, std::byte* room) {
      if (request_.writes && tile.replaces) return;
      const Timed timed(Phase::file);
      stored = store_.fetch(tile, room);
    });
    const Timed timed(Phase::compress);
    workers_.submit(slot.index);
    return true;
  }

  bool done(Slot& slot) override {
    if (!workers_.done(slot.index)) return false;
    if (!request_.writes) return true;
    const Timed timed(Phase::file);
    each_tile(loads_.at(slot.index), [&](const Tile& tile, const Stored& stored, std::byte* room) {
      store_.put(tile, room, stored.size);
    });
    return true;
  }

  void wait(const Slot& slot) override {
    const Timed timed(Phase::compress);
    workers_.wait(slot.index);
  }

 private:
  // What a slot carries.
  struct Load {
    uint64_t first = 0;
    std::vector<Stored> stored;
    Pool::Lease rooms;            // For the chunks as the file has them.
    std::byte* window = nullptr;  // The copy of device memory.
  };

  template <class Visit>
  void each_tile(Load& load, Visit visit) const {
    for (size_t i = 0; i < load.stored.size(); ++i)
      visit(request_.grid.tile(load.first + i), load.stored[i], load.rooms->data() + i * bound_);
  }

  void work(Load& load) const {
    const Grid& grid = request_.grid;
    const size_t size = request_.chunk_bytes();
    const Pool::Lease scratch =
        take(Coder::room_for(request_.pipeline, size, request_.writes ? load.stored.size() : 1));
    Coder coder(request_.pipeline, size, scratch->data());
    std::byte* packed = load.window;
    each_tile(load, [&](const Tile& tile, const Stored& stored, const std::byte* room) {
      if (stored.size != 0 || !request_.writes) {
        coder.decode(room, stored);
      } else if (tile.elements * request_.width < size) {
        fill_with(request_.fill, request_.width, coder.elements(), size);
      }
      if (packed != nullptr) {
        const size_t width = request_.width_in_memory();
        TileCopy(request_, tile, grid.steps_of(tile.shape, width)).run(packed, coder.elements());
        packed += tile.elements * width;
      } else {
        auto* box = static_cast<std::byte*>(const_cast<void*>(request_.buffer)) + request_.offset;
        TileCopy(request_, tile, request_.steps)
            .run(box + grid.offset_of(tile.in_box, request_.steps), coder.elements());
      }
      if (request_.writes) coder.add();
    });
    for (size_t i = 0; request_.writes && i < load.stored.size(); ++i)
      load.stored[i] = {coder.encode(i, load.rooms->data() + i * bound_), 0};
  }

  const Request& request_;
  ChunkStore& store_;
  const Sizes& sizes_;
  size_t bound_;
  uint64_t next_ = 0;
  std::array<Load, Slot::kMost> loads_;
  Workers workers_;  // Destroyed first: it waits until the threads have left the loads.
};

struct InPlace final : Stage {
  bool start(Slot& /*slot*/) override { return true; }
  bool done(Slot& /*slot*/) override { return true; }
};

}  // namespace

Buffer buffer_of(const Request& request) {
  const Grid& grid = request.grid;
  ListBuilder list(Layout::Parts::one_object);
  for (uint64_t i = 0, tiles = grid.tiles(); i < tiles; ++i) {
    const Tile tile = grid.tile(i);
    Layout layout = Layout::run(static_cast<Bytes>(request.width_in_memory()));
    for (size_t d = grid.rank; d-- > 0;)
      layout =
          layout.repeated(static_cast<Bytes>(tile.shape[d]), static_cast<Bytes>(request.steps[d]));
    list.add(layout.shifted(
        static_cast<Bytes>(request.offset + grid.offset_of(tile.in_box, request.steps))));
  }
  return {request.buffer, list.finish()};
}

void transfer(const Request& request, ChunkStore& store, const Buffer* device,
              const Mover::Options& copies, int threads) {
  const Sizes sizes(request, threads);
  const Direction direction = request.writes ? Direction::write : Direction::read;
  std::optional<Source> source;
  if (device != nullptr) {
    const size_t room = sizes.in_slot * request.chunk_bytes() / request.width;
    Source::Options options;
    options.slots = sizes.slots;
    options.slot_size = round_up(
        std::min(static_cast<Bytes>(room * request.width_in_memory()), device->layout().size()),
        kPage);
    options.mover = copies;
    options.mover.one_range = sizes.slots == 1;
    source.emplace(*device, direction, options);
  }
  InPlace host;
  Chunks chunks(request, store, sizes);
  Range packed{0, 0};
  Flow(direction, source ? static_cast<Stage&>(*source) : host, chunks, sizes.slots,
       [&](Slot& slot) {
         packed = {packed.end, packed.end + chunks.cut(slot)};
         if (source && !packed.empty()) source->assign(slot, Chunk::of(packed));
         return !packed.empty();
       })
      .run();
  if (source) source->finish();
}

}  // namespace gpuio::compress
