// Where a file's bytes lie, and how Lustre says so.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_LAYOUT_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_LAYOUT_H_

#include <string>

#include "fakes/preload/striped_fs/control.h"

namespace striped_fs {

struct Stripe {
  int64_t begin;
  int64_t end;
  int64_t target;
};

Stripe stripe_at(const StripedFs& model, int64_t offset);

// The value of the attribute lustre.lov, or "" if there is none.
std::string lustre_layout(const StripedFs& model, int64_t file_size);

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_LAYOUT_H_
