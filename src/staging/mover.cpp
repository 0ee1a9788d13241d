#include "staging/mover.hpp"

#include <algorithm>
#include <array>

#include "layout/walk.hpp"
#include "staging/host_copy.hpp"
#include "staging/spans.hpp"
#include "support/immortal.hpp"

namespace gpuio {
namespace {

constexpr std::size_t kMostPieces = std::size_t{64} * 1024;
constexpr Bytes kSurelyPiece = kKiB;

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

}  // namespace

Queue& Mover::queue_for(Device& device) {
  if (lane_.device == &device) return *lane_.queue;
  for (Lane& lane : other_lanes_) {
    if (lane.device == &device) return *lane.queue;
  }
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
  const Layout& layout = buffer_.layout();
  if (options_.one_range && options_.pinned && layout.contiguous() && !packed.empty()) {
    const Piece piece{layout.origin() + packed.begin, address_of(host), packed.size()};
    const Region region = buffer_.region_at(piece.at);
    if (region.device != nullptr && piece.at + piece.width <= region.range.end) {
      return region.device->copy_now(direction_, piece, options_.sync);
    }
  }
  for_each_box(layout, packed, [&](const Box& box) {
    // Most of a long list is small neighbours of the last piece, which need no decision.
    const Piece piece{box.at, box.packed + address_of(host), box.width};
    if (box.rows.count == 1 && box.width <= kSurelyPiece &&
        pieces_region_.range.contains({box.at, box.at + box.width})) {
      add_piece(piece);
    } else {
      route({piece.at, piece.packed, piece.width, box.rows, box.slices});
    }
  });
  flush_pieces();
}

void Mover::set(int mark) {
  for_each_queue([&](Lane& lane) { lane.queue->set(mark); });
}

void Mover::wait(int mark) {
  for_each_queue([&](Lane& lane) { lane.queue->wait(mark); });
}

void Mover::finish() {
  for_each_queue([](Lane& lane) { lane.queue->finish(); });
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
}

void Mover::wait_for_application() {
  if (buffer_.device() == nullptr) return;
  Queue& queue = queue_for(*buffer_.device());
  queue.set(0);
  queue.wait(0);
}

void Mover::route(const Box& box) {
  const Range bounds = box.bounds();
  const Region region = buffer_.region_at(bounds.begin);
  if (bounds.end > region.range.end) {
    route_across_regions(box);
  } else if (region.device == nullptr) {
    copy_on_host(direction_, box);
  } else if (better_in_pieces(box, *region.device)) {
    collect(box, region);
  } else {
    submit(box, *region.device);
  }
}

void Mover::route_across_regions(const Box& box) {
  Box head = box;
  Box tail = box;
  if (box.rows.count == 1) {
    head.width = buffer_.region_at(box.at).range.end - box.at;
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

bool Mover::better_in_pieces(const Box& box, const Device& device) const {
  if (buffer_.layout().contiguous()) return false;
  const auto runs = static_cast<double>(box.runs());
  const auto size = static_cast<double>(box.size());
  const double whole = static_cast<double>(commands_for(box, device)) * cost::kCommand +
                       std::max(runs * device.traits().row_nanoseconds, size * cost::kLinkByte);
  // A read cannot use spans, which would write the gaps. A batch costs a quarter of a command a
  // piece.
  if (direction_ == Direction::read)
    return runs * cost::kCommand / 4 + size * cost::kCpuByte < whole;
  return static_cast<double>(box.bounds().size()) * cost::kLinkByte + runs * cost::kCpuPiece +
             size * cost::kCpuByte <
         whole;
}

void Mover::submit(const Box& box, Device& device) {
  if (device.accepts(box)) return queue_for(device).copy(direction_, box);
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
  if (direction_ == Direction::write) {
    fetch_spans(queue);
  } else {
    queue.copy_pieces(direction_, pieces_);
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
    queue.wait(kMarks + side);
    const Bytes shift = address_of(scratch_->data()) + side * half - span->range.begin;
    for (const Piece* piece = span->first; piece != span->last; ++piece) {
      with_width(piece->width, [&](auto width) {
        std::memcpy(pointer_to(piece->packed), pointer_to(piece->at + shift), width);
      });
    }
  };
  int side = 0;
  for (const Span& span : spans) {
    if (span.last - span.first == 1) {
      lone.push_back(*span.first);
      continue;
    }
    if (!scratch_)
      scratch_ = immortal<Pool>().take(buffer_.device(), 2 * half, options_.max_pinned);
    queue.copy(
        direction_,
        {span.range.begin, address_of(scratch_->data()) + side * half, span.range.size(), {}, {}});
    queue.set(kMarks + side);
    filling.at(side) = &span;
    side = 1 - side;
    pack(side);
  }
  queue.copy_pieces(direction_, lone);
  pack(1 - side);
}

}  // namespace gpuio
