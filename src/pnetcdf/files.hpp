#pragma once

#include <map>

#include "pnetcdf/posted.hpp"
#include "wrapper/open_files.hpp"

namespace gpuio::pnetcdf {

struct File {
  wrapper::Site site;
  std::map<int, Staged> pending;  // By request.
};

using Files = wrapper::OpenFiles<File>;

}  // namespace gpuio::pnetcdf
