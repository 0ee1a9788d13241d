#include "fakes/preload/striped_fs/layout.h"

#include <algorithm>
#include <string_view>

namespace striped_fs {
namespace {

// Starts where the layout ends.
Component& append(Layout& layout, int64_t end, int64_t stripe_bytes, int64_t stripe_count,
                  std::string_view pool = "") {
  const int64_t begin = layout.count == 0 ? 0 : (layout.end() - 1)->end;
  Component& added =
      layout.components.at(layout.count++) = {begin, end, stripe_bytes, stripe_count};
  pool.copy(added.pool.data(), added.pool.size() - 1);
  return added;
}

// For stripes of 1 MiB, what this makes:
//   lfs setstripe -E 256K -L mdt -E 8M -c 1 -p performance -z 64M -E 128G -c 1 -p capacity -z 16G
//                 -E -1 -c 8 -p capacity -z 256G
void append_frontiers(Layout& layout, int64_t stripe) {
  const auto extending = [&](int64_t end, int64_t count, const char* pool, int64_t step) {
    append(layout, (layout.end() - 1)->end, stripe, count, pool);
    append(layout, end, step, count).role = Component::kExtension;
  };
  const int64_t head = (stripe + 3) / 4;
  append(layout, head, head, 0).role = Component::kOnMetadataServer;
  extending(8 * stripe, 1, "performance", 64 * stripe);
  extending(128 * 1024 * stripe, 1, "capacity", 16 * 1024 * stripe);
  extending(INT64_MAX, 8, "capacity", 256 * 1024 * stripe);
}

void make_objects(Component& component, Allocator allocator) {
  if (component.exists) return;
  component.exists = true;
  if (component.role == Component::kOnMetadataServer) return;
  if (component.stripe_count < 0) component.stripe_count = allocator.targets;
  component.stripe_count =
      std::min(component.stripe_count, component.overstriped ? kMostStripes : allocator.targets);
  if (component.first_target < 0)
    component.first_target = allocator.next.fetch_add(component.stripe_count) % allocator.targets;
}

int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

const Component* component_at(const Layout& layout, int64_t offset) {
  return std::find_if(layout.begin(), layout.end(),
                      [&](const Component& one) { return offset < one.end; });
}

}  // namespace

Layout default_layout(const StripedFs& model) {
  Layout layout;
  if (model.kind == StripedFs::kLustreSelfExtending) {
    append_frontiers(layout, model.stripe_bytes);
  } else if (model.kind == StripedFs::kLustreProgressive) {
    append(layout, 4 * model.stripe_bytes, model.stripe_bytes, 1);
    append(layout, INT64_MAX, 4 * model.stripe_bytes, -1);
  } else {
    append(layout, INT64_MAX, model.stripe_bytes, model.stripe_count,
           model.kind == StripedFs::kLustrePool ? "flash" : "");
  }
  layout.composite = layout.count > 1;
  return layout;
}

Layout new_layout(Layout wanted, const Layout& fallback, const StripedFs& model,
                  Allocator allocator) {
  const Component inherited = fallback.composite ? Component{} : fallback.components[0];
  for (Component& one : wanted) {
    one.id = ++wanted.generation;
    if (one.role != Component::kStriped) continue;
    const int64_t usual = inherited.stripe_bytes != 0 ? inherited.stripe_bytes : model.stripe_bytes;
    if (one.stripe_bytes == 0) one.stripe_bytes = one.end > 0 ? std::min(usual, one.end) : usual;
    if (one.stripe_count == 0) one.stripe_count = inherited.stripe_count;
    if (one.stripe_count == 0) one.stripe_count = fallback.composite ? 1 : model.stripe_count;
    if (one.pool[0] == '\0') one.pool = inherited.pool;
  }
  make_objects(wanted.components[0], allocator);
  return wanted;
}

void instantiate(Layout& layout, int64_t begin, int64_t end, Allocator allocator) {
  if (begin >= end) return;
  bool changes = false;
  // Every extension that begins before the write's end gives way, even if the write is far past it.
  for (Component* room = layout.begin(); room != layout.end(); ++room) {
    if (room->role != Component::kExtension || room->begin >= end) continue;
    Component& grown = *(room - 1);
    make_objects(grown, allocator);
    const int64_t step = round_up(std::min(end, room->end) - grown.end, room->stripe_bytes);
    room->begin = grown.end = std::min(round_up(grown.end + step, grown.stripe_bytes), room->end);
    changes = true;
  }
  const auto is_used_up = [](const Component& one) {
    return one.role == Component::kExtension && one.begin == one.end;
  };
  layout.count =
      static_cast<int>(std::remove_if(layout.begin(), layout.end(), is_used_up) - layout.begin());
  for (Component& one : layout) {
    if (one.exists || one.begin >= end || one.end <= begin) continue;
    make_objects(one, allocator);
    changes = true;
  }
  if (changes) ++layout.generation;
}

Piece stripe_at(const Layout& layout, int64_t targets, int64_t offset) {
  const Component* in = component_at(layout, offset);
  if (in == layout.end()) return {offset, INT64_MAX, 0, -1};
  if (in->role == Component::kExtension) return {in->begin, in->end, 0, -1};
  const int64_t first_object = in->id * kMostStripes;
  if (in->role == Component::kOnMetadataServer)
    return {in->begin, in->end, first_object, kMetadataServer};
  // Stripes are counted from the start of the file, not of the component.
  const int64_t number = offset / in->stripe_bytes;
  Piece stripe{std::max(number * in->stripe_bytes, in->begin),
               std::min((number + 1) * in->stripe_bytes, in->end), 0, -1};
  if (in->exists) {
    stripe.object = first_object + number % in->stripe_count;
    stripe.target = (in->first_target + number % in->stripe_count) % targets;
  }
  return stripe;
}

Piece first_piece(const Layout& layout, int64_t targets, int64_t begin, int64_t end) {
  const Piece stripe = stripe_at(layout, targets, begin);
  const Component* in = component_at(layout, begin);
  const bool is_one_object = in != layout.end() && in->stripe_count == 1;
  return {begin, std::min(end, is_one_object ? in->end : stripe.end), stripe.object, stripe.target};
}

int64_t smallest_stripe(const Layout& layout) {
  int64_t smallest = INT64_MAX;
  for (const Component& one : layout) smallest = std::min(smallest, one.stripe_bytes);
  return smallest;
}

int64_t objects_on_targets(const Layout& layout) {
  int64_t objects = 0;
  for (const Component& one : layout) objects += one.exists ? one.stripe_count : 0;
  return objects;
}

}  // namespace striped_fs
