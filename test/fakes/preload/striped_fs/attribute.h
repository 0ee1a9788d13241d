// A layout as the bytes of Lustre's attribute lustre.lov, which its ioctl takes too.
#ifndef GPUIO_TEST_PRELOAD_STRIPED_FS_ATTRIBUTE_H_
#define GPUIO_TEST_PRELOAD_STRIPED_FS_ATTRIBUTE_H_

#include <string>
#include <string_view>

#include "fakes/preload/striped_fs/layout.h"

namespace striped_fs {

std::string attribute_of(const Layout& layout, int64_t targets);

// The length that the attribute's own header gives it; 0 if it is of no known kind.
size_t attribute_length(const void* attribute);

// Returns 0, or the error with which Lustre refuses it.
int parse_attribute(std::string_view attribute, int64_t targets, Layout& layout);

}  // namespace striped_fs

#endif  // GPUIO_TEST_PRELOAD_STRIPED_FS_ATTRIBUTE_H_
