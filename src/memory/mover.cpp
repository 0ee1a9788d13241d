#include "memory/mover.hpp"

#include <algorithm>
#include <array>

#include "kernel/work.hpp"
#include "layout/walk.hpp"
#include "memory/host_copy.hpp"
#include "memory/spans.hpp"
#include "support/immortal.hpp"
#include "support/timed.hpp"

namespace gpuio {
namespace {

constexpr std::size_t kMostPieces = std::size_t{64} * 1024;
constexpr Bytes kWidestPiece = 16 * kKiB;  // A wider run is worth a command of its own.
constexpr Bytes kLargestSpanAtOnce = 128 * kKiB;
constexpr const char* kCopy = "device copy in flight";

// A buffer of fewer runs is not worth having the driver compile the kernel.
constexpr Bytes kFewestForKernel = 256;
constexpr Bytes kFewestForKeptTable = 2048;
constexpr Bytes kMostRunsPerEntry = 16;  // With more, a list's entries are better moved as boxes.
constexpr Bytes kSmallestConverted = 256 * kKiB;
// Copies run beside the application's kernels, but ours must find room among them. Where the
// transfer has not waited for those, it has to be this many times cheaper.
constexpr double kMarginOnBusyGpu = 10;

// Calls `visit` for each of the boxes with one axis fewer, along the shorter axis.
template <class Visit>
void for_each_layer(const Box& box, Visit visit) {
  Box layer = box;
  Axis along = box.slices;
  if (box.slices.count == 1 || box.rows.count < box.slices.count) {
    along = box.rows;
    layer.rows = box.slices;
  }
  layer.slices = {};
  for (Bytes i = 0; i < along.count;
       ++i, layer.at += along.step, layer.packed += along.packed_step) {
    visit(layer);
  }
}

Bytes commands_for(const Box& box, const Device& device) {
  if (device.accepts(box)) return 1;
  Box layer = box;
  if (box.rows.count < box.slices.count) layer.rows = box.slices;
  layer.slices = {};
  return device.accepts(layer) ? std::min(box.rows.count, box.slices.count) : box.runs();
}

double cost_as_copies(const Box& box, const Device& device) {
  return static_cast<double>(commands_for(box, device)) * cost::kCommand +
         std::max(device.copy_nanoseconds(box), static_cast<double>(box.size()) * cost::kLinkByte);
}

// Rows that adjoin in host memory cross the bus together. Others cost what they cost a copy.
double cost_as_launch(const Box& box, const Device& device) {
  Bytes stretches = box.runs();
  if (box.rows.packed_step == box.width) stretches = box.slices.count;
  if (box.slices.packed_step == box.width) stretches = box.rows.count;
  return cost::kLaunch + std::max({static_cast<double>(box.runs()) * cost::kKernelRow,
                                   static_cast<double>(stretches) * device.traits().row_nanoseconds,
                                   static_cast<double>(box.size()) * cost::kLinkByte});
}

double cost_of_piece(const Device& device) {
  return device.traits().batches ? cost::kBatchedPiece : cost::kCommand;
}

// Without the launch, which a whole list shares.
double cost_in_list(Bytes runs, Bytes size) {
  return static_cast<double>(runs) * cost::kCpuPiece + static_cast<double>(size) * cost::kLinkByte;
}

}  // namespace

Queue& Mover::queue_for(Device& device) {
  if (lane_.device == &device) return *lane_.queue;
  for (Lane& lane : other_lanes_) {
    if (lane.device == &device) return *lane.queue;
  }
  const Timed timed(Phase::device);
  auto queue = device.take_queue();
  queue->begin(options_.sync);
  Lane& lane = lane_.queue ? other_lanes_.emplace_back() : lane_;
  lane = {&device, std::move(queue)};
  return *lane.queue;
}

template <class Visit>
void Mover::for_each_queue(Visit visit) {
  if (lane_.queue) visit(lane_);
  for (Lane& lane : other_lanes_) visit(lane);
}

void Mover::start(Range packed, std::byte* host) {
  const Timed timed(Phase::pack);
  bases_.packed = address_of(host);
  conversion_ = {};
  if (!options_.one_range || !copy_at_once(packed)) start_boxes(packed);
}

// One linear copy, which for a write may take a few gaps along.
bool Mover::copy_at_once(Range packed) {
  const Layout& layout = buffer_.layout();
  if (!options_.pinned || options_.packed_on_device || packed.empty()) return false;
  const Range span = bounds_of(layout, packed);
  const Region region = buffer_.region_at(span.begin);
  if (region.device == nullptr || !region.range.contains(span)) return false;
  const auto copy = [&](Address host) {
    const Timed copying(Phase::device);
    region.device->copy_now(direction_, {bases_.at + span.begin, host}, span.size(), options_.sync);
  };
  if (layout.contiguous()) return copy(bases_.packed), true;
  if (!fetches_spans() || kernel_allowed() ||
      span.size() > std::min(options_.scratch, kLargestSpanAtOnce)) {
    return false;
  }
  const Pool::Lease fetched =
      immortal<Pool>().take(region.device, span.size(), options_.max_pinned);
  if (!fetched->pinned) return false;
  copy(address_of(fetched->data()));
  const Bases bases{address_of(fetched->data()) - span.begin, bases_.packed};
  for_each_box(layout, packed, [&](const Box& box) { copy_on_host(direction_, bases, box); });
  count(Path::spans, packed.size());
  return true;
}

bool Mover::start_converted(Range packed, std::byte* host, kernel::Conversion conversion) {
  const Timed timed(Phase::pack);
  const Layout& layout = buffer_.layout();
  // Where other work may be running, a copy gets its turn sooner than a kernel does.
  const bool wanted = options_.kernel == Automatic::automatic
                          ? layout.size() >= kSmallestConverted && options_.sync != Sync::none
                          : options_.kernel == Automatic::yes;
  const Bytes width = conversion.width;
  const bool aligned =
      ((layout.bits() | packed.begin | packed.end) % width | bases_.at.past(width) |
       address_of(host).past(conversion.converted(width))) == 0;
  if (!wanted || !aligned || packed.empty()) return false;
  bases_.packed = address_of(host);
  if (!kernel_reaches_all()) return false;
  if (!layout.contiguous() && !launcher_.ready_for_list(first_region(), bases_, 0)) return false;
  conversion_ = conversion;
  start_boxes(packed);
  return true;
}

bool Mover::kernel_reaches_all() {
  return buffer_.on_one_device() && launcher_.ready_for_box(first_region(), bases_, 0);
}

// For a long list of small pieces, or for several copies of one.
bool Mover::start_from_kept_table(Range packed) {
  const Layout& layout = buffer_.layout();
  if (layout.contiguous() || !kernel_allowed() || !buffer_.on_one_device()) return false;
  const Node& top = *layout.node();
  const Layout& list = top.is_repeat() ? top.element : layout;
  if (list.contiguous()) return false;
  const auto entries = static_cast<Bytes>(list.node()->entries.size());
  const Bytes fewest = options_.kernel == Automatic::yes ? kFewestForKernel : kFewestForKeptTable;
  if (entries < fewest || list.runs() > kMostRunsPerEntry * entries) return false;
  const double cost = cost::kLaunch + static_cast<double>(list.runs()) * cost::kKernelRow +
                      static_cast<double>(list.size()) * cost::kLinkByte;
  const double copies =
      cost_without_kernel(*buffer_.device(), list.runs(), list.size(), list.bounds().size());
  if (!converting() && !kernel_wins(cost, copies)) return false;
  if (!kernel_reaches_all() || !launcher_.ready_for_kept(list)) return false;

  for (Bytes next = packed.begin; next < packed.end;) {
    const Bytes inside = next % list.size();
    const Bytes length = std::min(list.size() - inside, packed.end - next);
    launcher_.launch_kept(queue_for(*buffer_.device()),
                          layout.origin() + next / list.size() * top.stride, next - packed.begin,
                          {inside, inside + length}, conversion_);
    next += length;
  }
  return true;
}

void Mover::start_boxes(Range packed) {
  if (packed.empty() || start_from_kept_table(packed)) return;
  // A batch of variables has one run in each of many allocations. Those share one command.
  Device* device = buffer_.device();
  const bool batch = device != nullptr && device->traits().batches && !buffer_.on_one_device() &&
                     !converting() && !options_.packed_on_device;
  std::vector<Piece> firsts;
  Range visited;
  const auto start = [&](Box box) {
    while (batch && box.runs() == 1 && !visited.contains(box.at)) {
      const Region region = buffer_.region_at(box.at);
      if (region.device != device) break;
      visited = region.range;
      const Bytes width = std::min(box.width, visited.end - box.at);
      firsts.push_back({box.at, box.packed, width});
      if (width == box.width) return;
      box = {box.at + width, box.packed + width, box.width - width, {}, {}};
    }
    // Most of a long list is small neighbours of the last piece, which need no decision.
    if (box.rows.count == 1 && box.width < kWidestPiece &&
        pieces_region_.range.contains({box.at, box.at + box.width})) {
      add_piece({box.at, box.packed, box.width});
    } else {
      route(box);
    }
  };
  for_each_box(buffer_.layout(), packed, [&](const Box& box) {
    // Evenly spaced allocations look like the rows of one box.
    if (!batch || box.rows.count == 1 ||
        buffer_.region_at(box.at).range.contains(box.at + box.rows.step))
      return start(box);
    box.for_each_row([&](Bytes at, Bytes to) { start({at, to, box.width, {}, {}}); });
  });
  flush_pieces();
  if (!firsts.empty()) queue_for(*device).copy_pieces(direction_, bases_, firsts);
}

void Mover::start_box(const Box& box, std::byte* host) {
  bases_.packed = address_of(host);
  conversion_ = {};
  route(box);
  flush_pieces();
}

void Mover::set(int mark) {
  for_each_queue([&](Lane& lane) { lane.queue->set(mark); });
  copies_.at(mark).begin();
}

void Mover::wait(int mark) {
  const Timed timed(Phase::device);
  for_each_queue([&](Lane& lane) { lane.queue->wait(mark); });
  copies_.at(mark).end(kCopy);
}

bool Mover::reached(int mark) {
  bool all = true;
  for_each_queue([&](Lane& lane) { all = all && lane.queue->reached(mark); });
  if (all) copies_.at(mark).end(kCopy);
  return all;
}

void Mover::finish() {
  const Timed timed(Phase::device);
  for_each_queue([](Lane& lane) { lane.queue->finish(); });
  for (InFlight& copy : copies_) copy.end(kCopy);
  for_each_queue([&](Lane& lane) {
    // A queue may hold on to its mapping of pageable memory, which is about to be freed.
    const bool pinned = options_.pinned &&
                        lane.device->traits().pin_domain == buffer_.device()->traits().pin_domain &&
                        (!scratch_ || scratch_->pinned);
    if (pinned) lane.device->keep_queue(std::move(lane.queue));
  });
  abandon();
}

void Mover::abandon() {
  lane_ = {};
  other_lanes_.clear();
  launcher_.forget_queues();
}

void Mover::wait_for_application() {
  const Timed timed(Phase::device);
  if (buffer_.device() == nullptr) return;
  Queue& queue = queue_for(*buffer_.device());
  queue.set(0);
  queue.wait(0);
}

void Mover::route(const Box& box) {
  const Range bounds = box.bounds();
  const Region region = buffer_.region_at(bounds.begin);
  if (bounds.end > region.range.end) {
    // The kernel crosses from one virtual mapping to the next, where a copy cannot.
    const bool whole =
        buffer_.on_one_device() && box.rows.count > 1 && kernel_allowed() &&
        kernel_wins(cost_as_launch(box, *region.device), cost_as_copies(box, *region.device)) &&
        launcher_.ready_for_box(region, bases_, box.packed);
    whole ? launch(box, *region.device) : route_in_two(box);
  } else if (region.device == nullptr) {
    copy_on_host(direction_, bases_, box);
  } else {
    route_on_device(box, region);
  }
}

// A row is cut where its region ends, and anything larger is halved.
void Mover::route_in_two(const Box& box) {
  Box head = box;
  Box tail = box;
  if (box.rows.count == 1) {
    head.width = std::min(buffer_.region_at(box.at).range.end - box.at, kernel::kLargestBox);
    tail = {box.at + head.width, box.packed + head.width, box.width - head.width, {}, {}};
  } else {
    const auto outer = box.slices.count > 1 ? &Box::slices : &Box::rows;
    const Bytes half = (box.*outer).count / 2;
    (head.*outer).count = half;
    (tail.*outer).count -= half;
    tail.at += half * (box.*outer).step;
    tail.packed += half * (box.*outer).packed_step;
  }
  route(head);
  route(tail);
}

void Mover::route_on_device(const Box& box, const Region& region) {
  Device& device = *region.device;
  if (converting()) {
    const bool small = cost_in_list(box.runs(), box.size()) < cost::kLaunch;
    return small && !buffer_.layout().contiguous() ? collect(box, region) : launch(box, device);
  }
  if (buffer_.layout().contiguous()) return submit(box, device);
  if (box.rows.count == 1)
    return box.width < kWidestPiece ? collect(box, region) : submit(box, device);
  const double whole = cost_as_copies(box, device);
  const double pieces = cost_in_pieces(device, box.runs(), box.size(), box.bounds().size());
  if (kernel_allowed()) {
    const double launched = cost_as_launch(box, device);
    const double list = cost_in_list(box.runs(), box.size());
    const double copies = std::min(whole, pieces);
    if (options_.kernel == Automatic::automatic && list < launched) {
      // Too small for a launch of its own, so it shares one with the boxes like it.
      const bool many = buffer_.layout().runs() >= kFewestForKernel * box.runs();
      if (many && kernel_wins(list, copies) && launcher_.ready_for_list(region, bases_, box.packed))
        return collect(box, region);
    } else if (kernel_wins(launched, copies) &&
               launcher_.ready_for_box(region, bases_, box.packed)) {
      return launch(box, device);
    }
  }
  pieces < whole ? collect(box, region) : submit(box, device);
}

// A write fetches the whole reach and packs it. A read cannot, since it would write the gaps.
bool Mover::fetches_spans() const {
  return direction_ == Direction::write && !options_.packed_on_device;
}

double Mover::cost_in_pieces(const Device& device, Bytes runs, Bytes size, Bytes reach) const {
  const double bytes = static_cast<double>(size) * cost::kCpuByte;
  if (!fetches_spans()) return static_cast<double>(runs) * cost_of_piece(device) + bytes;
  return static_cast<double>(reach) * cost::kLinkByte +
         static_cast<double>(runs) * cost::kCpuPiece + bytes;
}

double Mover::cost_without_kernel(const Device& device, Bytes runs, Bytes size, Bytes reach) const {
  const double one_by_one = static_cast<double>(runs) * cost_of_piece(device) +
                            static_cast<double>(size) * cost::kLinkByte;
  return cost::kCommand + std::min(one_by_one, cost_in_pieces(device, runs, size, reach));
}

bool Mover::kernel_allowed() const {
  if (options_.kernel != Automatic::automatic) return options_.kernel == Automatic::yes;
  return buffer_.layout().runs() >= kFewestForKernel;
}

bool Mover::kernel_wins(double cost, double cost_of_copies) const {
  if (options_.kernel == Automatic::yes) return true;
  return cost * (options_.sync == Sync::none ? kMarginOnBusyGpu : 1) < cost_of_copies;
}

bool Mover::list_suits_kernel() const {
  if (!kernel_allowed()) return false;
  const auto runs = static_cast<Bytes>(pieces_.size());
  Bytes size = 0;
  Range reach{kNoLimit, -kNoLimit};
  for (const Piece& piece : pieces_) {
    size += piece.width;
    reach = {std::min(reach.begin, piece.at), std::max(reach.end, piece.at + piece.width)};
  }
  return kernel_wins(cost::kLaunch + cost_in_list(runs, size),
                     cost_without_kernel(*pieces_region_.device, runs, size, reach.size()));
}

void Mover::launch(const Box& box, Device& device) {
  if (box.size() > kernel::kLargestBox) return route_in_two(box);
  launcher_.launch(queue_for(device), box, conversion_);
}

void Mover::submit(const Box& box, Device& device) {
  if (device.accepts(box)) return queue_for(device).copy(direction_, bases_, box);
  for_each_layer(box, [&](const Box& layer) { submit(layer, device); });
}

void Mover::collect(const Box& box, const Region& region) {
  if (region.range.begin != pieces_region_.range.begin) flush_pieces();
  pieces_region_ = region;
  pieces_.reserve(std::min<Bytes>(kMostPieces, buffer_.layout().runs()));
  box.for_each_row([&](Bytes at, Bytes packed) { add_piece({at, packed, box.width}); });
}

void Mover::add_piece(const Piece& piece) {
  pieces_.push_back(piece);
  if (pieces_.size() == kMostPieces) flush_pieces();
}

void Mover::flush_pieces() {
  if (pieces_.empty()) return;
  Queue& queue = queue_for(*pieces_region_.device);
  if (converting() || (list_suits_kernel() &&
                       launcher_.ready_for_list(pieces_region_, bases_, pieces_.front().packed))) {
    launcher_.launch(queue, pieces_, conversion_);
  } else if (fetches_spans()) {
    fetch_spans(queue);
  } else {
    queue.copy_pieces(direction_, bases_, pieces_);
  }
  pieces_.clear();
}

// The two halves of the scratch buffer take turns: one is filled while the other is packed.
void Mover::fetch_spans(Queue& queue) {
  const Bytes half = std::min(options_.scratch / 2, buffer_.layout().bounds().size());
  const std::vector<Span> spans = plan_spans(pieces_, half);
  std::vector<Piece> lone;
  std::array<const Span*, 2> filling{};
  const auto pack = [&](int side) {
    const Span* span = std::exchange(filling.at(side), nullptr);
    if (span == nullptr) return;
    {
      const Timed timed(Phase::device);
      queue.wait(kMarks + side);
    }
    const Address fetched = address_of(scratch_->data()) + side * half - span->range.begin;
    Bytes size = 0;
    for (const Piece* piece = span->first; piece != span->last; ++piece) {
      size += piece->width;
      with_width(piece->width, [&](auto width) {
        std::memcpy(pointer_to(bases_.packed + piece->packed), pointer_to(fetched + piece->at),
                    width);
      });
    }
    count(Path::spans, size);
  };
  int side = 0;
  for (const Span& span : spans) {
    if (span.last - span.first == 1) {
      lone.push_back(*span.first);
      continue;
    }
    if (!scratch_)
      scratch_ = immortal<Pool>().take(buffer_.device(), 2 * half, options_.max_pinned);
    queue.copy(direction_, {bases_.at, address_of(scratch_->data())},
               {span.range.begin, side * half, span.range.size(), {}, {}});
    queue.set(kMarks + side);
    filling.at(side) = &span;
    side = 1 - side;
    pack(side);
  }
  queue.copy_pieces(direction_, bases_, lone);
  pack(1 - side);
}

}  // namespace gpuio
