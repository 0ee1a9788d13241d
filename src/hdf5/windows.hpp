#pragma once

#include "hdf5/selection.hpp"
#include "support/function_ref.hpp"

namespace gpuio::hdf5 {

// How to cut a file selection.
struct Cutting {
  hsize_t most;          // Elements in a window.
  hsize_t shortest_run;  // Following the chunks is not worth copies of fewer elements.
  Coordinates chunk;     // Empty if there are none.
  bool whole_chunks;     // A chunk that is larger than `most` gets a larger window.
};

// A file selection in parts that each fit in a window.
class Windows {
 public:
  Windows(const Library& h5, hid_t file_space, Cutting cutting);

  size_t count() const { return parts_.size(); }
  hsize_t largest() const;
  Id file_space(size_t window) const;
  // Packed, and shaped like the file's part: HDF5 otherwise maps chunks element by element.
  Id memory_space(size_t window) const;
  // The window's elements in order, as ranges of the whole selection's.
  void for_each_run(size_t window, FunctionRef<void(hsize_t first, hsize_t count)> visit) const;

 private:
  // Bounds are half open. They count selected coordinates in a regular selection, and are
  // coordinates in an irregular one, whose parts are runs from `first`, as those of points are.
  struct Part {
    Coordinates begin;
    Coordinates end;
    hsize_t first = 0;
    hsize_t elements = 0;

    Coordinates shape() const;
  };

  bool regular() const { return selection_.kind == Selection::Kind::regular; }
  void cut(Part part);
  void halve(const Part& part, size_t d, hsize_t at);
  hsize_t chunk_edge(const Part& part, size_t d) const;
  Id select_regular(const Part& part) const;
  Id select_irregular(const Part& part) const;
  Id copy() const;

  const Library& h5_;
  Selection selection_;
  Cutting cutting_;
  std::vector<Part> parts_;
};

}  // namespace gpuio::hdf5
