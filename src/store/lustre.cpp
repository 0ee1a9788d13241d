#include "store/lustre.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <vector>

#include "support/error.hpp"

namespace gpuio::lustre {
namespace {

using Path = std::filesystem::path;

constexpr std::uint32_t kPlain = 0x0bd10bd0;
constexpr std::size_t kLargestLayout = 65535;
constexpr Bytes kMostTargets = 2000;  // Higher counts mean "all", whose number is not given.

// The start of a lov_user_md, which is a plain layout or one component of a composite one.
struct Header {
  std::uint32_t magic = 0;
  std::uint32_t pattern = 0;
  std::array<std::uint64_t, 2> object{};
  std::uint32_t stripe_size = 0;
  std::uint16_t stripe_count = 0;
  std::uint16_t first_target = 0xffff;  // Any.
};

// The attribute lustre.lov of a file or a folder.
class Attribute {
 public:
  explicit Attribute(const Path& path) : bytes_(kLargestLayout) {
    const ssize_t size = getxattr(path.c_str(), "lustre.lov", bytes_.data(), bytes_.size());
    error_ = size < 0 ? errno : 0;
    bytes_.resize(std::max<ssize_t>(size, 0));
  }

  int error() const { return error_; }
  bool composite() const { return field<std::uint32_t>(0) == 0x0bd60bd0; }
  Header header(std::size_t at = 0) const { return field<Header>(at); }

  // Of the first mirror. One that does not exist yet has the count that it will ask for.
  std::vector<Volume::Component> components() const {
    constexpr std::size_t kFirstEntry = 32;
    constexpr std::size_t kEntrySize = 48;
    constexpr std::uint32_t kExtension = 0x40;
    if (!composite()) return {{kNoLimit, stripes_at(0)}};
    std::vector<Volume::Component> all;
    for (std::size_t i = 0; i < field<std::uint16_t>(14); ++i) {
      const std::size_t entry = kFirstEntry + i * kEntrySize;
      // An extension is room for the component before it to grow into, and has no stripes.
      if ((field<std::uint32_t>(entry + 4) & kExtension) == 0 || all.empty())
        all.push_back({0, stripes_at(field<std::uint32_t>(entry + 24))});
      all.back().end =
          static_cast<Bytes>(std::min<std::uint64_t>(field<std::uint64_t>(entry + 16), kNoLimit));
      if (all.back().end == kNoLimit) break;
    }
    return all;
  }

 private:
  template <class Value>
  Value field(std::size_t at) const {
    Value value{};
    if (at + sizeof value <= bytes_.size()) std::memcpy(&value, &bytes_[at], sizeof value);
    return value;
  }

  Stripes stripes_at(std::size_t at) const {
    constexpr std::array<std::uint32_t, 3> kMagics{kPlain, 0x0bd30bd0, 0x0bd50bd0};
    constexpr std::uint32_t kOnMetadataTarget = 0x100;
    const Header found = header(at);
    if (std::count(kMagics.begin(), kMagics.end(), found.magic) == 0) return {};
    const Bytes count = (found.pattern & kOnMetadataTarget) != 0 ? 1 : found.stripe_count;
    return {found.stripe_size, count <= kMostTargets ? count : 0};
  }

  std::vector<char> bytes_;
  int error_ = 0;
};

// Only a question to the folder above tells a folder's own layout from the root's.
bool may_have_own_layout(const Path& folder) {
  if (Volume::system_of(FileIdentity(folder), true) != FileSystem::lustre) return false;
  std::string name_then_layout = folder.filename();
  name_then_layout.resize(kLargestLayout);
  const int above = open(folder.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (above < 0) return true;
  const bool has_none =
      ioctl(above, _IOWR('i', 21, void*), name_then_layout.data()) != 0 && errno == ENODATA;
  close(above);
  return !has_none;
}

}  // namespace

void describe(const std::string& path, Volume& volume) {
  const std::vector<Volume::Component> all = Attribute(path).components();
  for (std::size_t i = 0; i < all.size(); ++i)
    volume.components.at(std::min(i, volume.components.size() - 1)) = all[i];
}

// A folder that has no layout shows the root's, or none if the default has never been set.
Inherited inherited_by(const std::string& path) {
  std::error_code no_folder;
  const Path folder = std::filesystem::canonical(Path(path).parent_path(), no_folder);
  const Attribute shown(folder);
  if (shown.error() != 0) return {false, {}, shown.error() == ENODATA};
  if (shown.composite()) return {true, {}, false};
  return {false,
          {shown.header().stripe_size, shown.header().stripe_count},
          !may_have_own_layout(folder)};
}

bool create(const std::string& path, Stripes stripes) {
  constexpr int kWithoutLayout = O_NOCTTY | O_ASYNC;
  constexpr Bytes kSmallestStripe = 64 * kKiB;
  const int file =
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC | kWithoutLayout, 0666);
  if (file < 0) return false;
  Header layout{kPlain};
  layout.stripe_size = static_cast<std::uint32_t>(round_up(stripes.size, kSmallestStripe));
  layout.stripe_count =
      static_cast<std::uint16_t>(stripes.count > kMostTargets ? -1 : stripes.count);
  const int error = ioctl(file, _IOW('f', 154, long), &layout) == 0 ? 0 : errno;
  close(file);
  // The next open for writing then gives it the default layout.
  if (error != 0 && error != EEXIST)
    warn_once(system_error("Lustre refuses the stripes of a new file", error).what());
  return true;
}

}  // namespace gpuio::lustre
