#pragma once

#include <map>
#include <utility>

#include "frontend/common/library_file.hpp"

namespace gpuio::netcdf {

// A netCDF-4 file that was opened in parallel. netCDF cannot be asked whether a variable's calls
// are collective, so the wrapper follows the calls that decide it.
class ParallelFile {
 public:
  explicit ParallelFile(wrapper::LibraryFile opened) : site(std::move(opened)) {}

  // Null for any other file. `ncid` may be that of a group.
  static ParallelFile* find(int ncid);

  void note_defined(int ncid, int varid) { variables_[{ncid, varid}].is_new = true; }
  void note_access(int ncid, int varid, bool collective) {
    variables_[{ncid, varid}].collective = collective;
  }
  void note_read_alone(int ncid, int varid) { variables_[{ncid, varid}].read_alone = true; }

  bool was_read_alone(int ncid, int varid) const;
  bool is_collective(int ncid, int varid) const;
  bool any_collective() const;

  const wrapper::LibraryFile site;

 private:
  struct Access {
    bool collective = false;
    bool read_alone = false;
    bool is_new = false;  // Giving a new variable a filter makes it collective for good.
  };
  std::map<std::pair<int, int>, Access> variables_;
};

}  // namespace gpuio::netcdf
