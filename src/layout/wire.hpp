// Layouts as messages, as compact as the trees themselves.
#pragma once

#include <vector>

#include "layout/layout.hpp"

namespace gpuio {

// The layout of a packed range alone.
Layout slice(const Layout& layout, Range packed);

void serialize(const Layout& layout, std::vector<Bytes>& words);

// Whether that would give more than so many. It takes no longer than they would.
bool needs_more_words(const Layout& layout, Bytes most);

// Moves `words` past what it has read.
Layout deserialize(const Bytes*& words);

}  // namespace gpuio
