#pragma once

namespace gpuio::tools {

// Puts the gpuio libraries that were installed with this program in front of LD_PRELOAD, for the
// next exec. Returns false if it named them all already. Throws if there are none.
bool preload_doors();

}  // namespace gpuio::tools
