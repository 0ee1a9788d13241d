// Where a file's bytes lie, and how its layout grows.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_LAYOUT_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_LAYOUT_H_

#include <atomic>

#include "fakes/preload/striped_fs/control.h"

namespace striped_fs {

using Component = StripedFsComponent;
using Layout = StripedFsLayout;

constexpr int64_t kMostTargets = 256;
constexpr int64_t kMetadataServer = kMostTargets;  // In the place of a target.
constexpr int64_t kMostStripes = 2000;

// A part of a file that lies in one object, which is what one target holds of one component.
struct Piece {
  int64_t bytes() const { return end - begin; }

  int64_t begin;
  int64_t end;
  int64_t object;
  int64_t target;  // Negative where the file has no object yet.
};

// Gives out the targets in turn.
struct Allocator {
  int64_t targets;
  std::atomic<int64_t>& next;
};

Layout default_layout(const StripedFs& model);

// A new file's layout. What `wanted` leaves open comes from `fallback`, if that is plain.
Layout new_layout(Layout wanted, const Layout& fallback, const StripedFs& model,
                  Allocator allocator);

// Makes the components that a write of these bytes needs.
void instantiate(Layout& layout, int64_t begin, int64_t end, Allocator allocator);

Piece stripe_at(const Layout& layout, int64_t targets, int64_t offset);
// The first bytes of [begin, end), for as long as they stay in one object.
Piece first_piece(const Layout& layout, int64_t targets, int64_t begin, int64_t end);

int64_t smallest_stripe(const Layout& layout);
int64_t objects_on_targets(const Layout& layout);

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_LAYOUT_H_
