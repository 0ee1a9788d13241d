// Lustre's layouts, through the attribute and the ioctl that every client has. Needs no library.
#pragma once

#include "store/volume.hpp"

namespace gpuio::lustre {

// Fills in the volume's components from the file's layout.
void describe(const std::string& path, Volume& volume);

// What a new file at this path would get.
struct Inherited {
  bool progressive = false;
  Stripes stripes;          // If it is not.
  bool by_default = false;  // It is surely the file system's, and no folder's own.
};
Inherited inherited_by(const std::string& path);

// Creates a file that does not exist, with these stripes: a zero is the servers' default, whatever
// the folder's, and a count of -1 is all targets. Returns whether it has created it. If Lustre
// refuses the stripes, it says so.
bool create(const std::string& path, Stripes stripes);

}  // namespace gpuio::lustre
