#include "file/new_file.hpp"

#include <unistd.h>

#include <algorithm>

#include "comm/team.hpp"
#include "store/lustre.hpp"

namespace gpuio {
namespace {

// A Lustre driver of the MPI's can set more of a layout than we do.
bool is_for_mpis_layout(const HintMap::value_type& hint) {
  constexpr std::array kWords{"iodevice", "overstrip", "comp_layout"};
  return std::any_of(kWords.begin(), kWords.end(),
                     [&](const char* word) { return hint.first.find(word) != std::string::npos; });
}

bool creates(int mode) {
  const int access = mode & (MPI_MODE_RDONLY | MPI_MODE_WRONLY | MPI_MODE_RDWR);
  return (mode & MPI_MODE_CREATE) != 0 &&
         (access == MPI_MODE_WRONLY ||
          (access == MPI_MODE_RDWR && (mode & MPI_MODE_SEQUENTIAL) == 0));
}

}  // namespace

void NewFile::look(const char* name, int mode, const HintMap& hints, const Settings& settings) {
  if (name == nullptr || !creates(mode)) return;
  const FileIdentity file(name);
  if (file.path.empty() || access(file.path.c_str(), F_OK) == 0 || errno != ENOENT ||
      Volume::system_of(file, true) != FileSystem::lustre) {
    return;
  }
  path_ = file.path;
  if (std::any_of(hints.begin(), hints.end(), is_for_mpis_layout)) return;
  const auto number = [&](const char* key) {
    return hints.count(key) == 0 ? 0 : std::stoll(hints.at(key));
  };
  const Stripes hinted{number("striping_unit"), number("striping_factor")};
  const lustre::Inherited inherited = lustre::inherited_by(path_);
  if (inherited.progressive && hinted.count == 0) return;
  is_hinted_ = hinted.size != 0 || hinted.count != 0;
  stripes_ = {hinted.size != 0 ? hinted.size : inherited.stripes.size,
              hinted.count != 0 ? hinted.count : inherited.stripes.count};
  if (hinted.count == 0 && inherited.by_default && stripes_.count <= 1)
    most_ = settings.max_stripes;
}

bool NewFile::create(MPI_Comm comm) const {
  Stripes stripes = stripes_;
  const Bytes by_nodes = std::min<Bytes>(Team(comm).nodes(), most_);
  if (by_nodes > 1) stripes.count = by_nodes;
  int created = 0;
  std::optional<Failure> ignored;  // The MPI then creates the file, or says why it cannot.
  attempt(ignored, [&] {
    if (is_hinted_ || by_nodes > 1) created = lustre::create(path_, stripes) ? 1 : 0;
  });
  check_mpi(PMPI_Bcast(&created, 1, MPI_INT, 0, comm));
  return created != 0;
}

}  // namespace gpuio
