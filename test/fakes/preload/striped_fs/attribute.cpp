// The records have the fields of those in Lustre's lustre_user.h.
#include "fakes/preload/striped_fs/attribute.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace striped_fs {
namespace {

constexpr uint32_t kPlain = 0x0BD10BD0;
constexpr uint32_t kPlainInPool = 0x0BD30BD0;
constexpr uint32_t kComposite = 0x0BD60BD0;

constexpr uint32_t kRaid0 = 0x1;
constexpr uint32_t kOnMdt = 0x100;
constexpr uint32_t kOverstriped = 0x200;

constexpr uint32_t kInstantiated = 0x10;
constexpr uint32_t kExtension = 0x40;

constexpr int64_t kExtensionUnit = 1024;
constexpr int64_t kStripeUnit = 64 << 10;
constexpr size_t kPoolName = sizeof(Component::pool);

// lov_user_md_v1. In version 3 a pool's name follows, and in both the objects.
struct Plain {
  uint32_t magic;
  uint32_t pattern;
  std::array<uint64_t, 2> file;
  uint32_t stripe_size;
  int16_t stripe_count;
  int16_t stripe_offset;
};

// lov_user_ost_data_v1
struct Object {
  std::array<uint64_t, 2> id;
  uint32_t generation;
  uint32_t target;
};

// lov_comp_md_v1. Its entries follow, and then their plain layouts.
struct Composite {
  uint32_t magic;
  uint32_t size;
  uint32_t generation;
  uint16_t flags;
  uint16_t entries;
  std::array<uint64_t, 2> unused;
};

// lov_comp_md_entry_v1
struct Entry {
  uint32_t id;
  uint32_t flags;
  uint64_t begin;
  uint64_t end;
  uint32_t offset;
  uint32_t size;
  std::array<uint64_t, 2> unused;
};

template <class Record>
std::string bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

template <class Record>
bool read(std::string_view bytes, size_t at, Record& record) {
  if (at + sizeof record > bytes.size()) return false;
  std::memcpy(&record, &bytes[at], sizeof record);
  return true;
}

std::string plain_attribute(const Component& one, bool names_file, int64_t targets) {
  Plain plain{};
  plain.magic = one.pool[0] != '\0' ? kPlainInPool : kPlain;
  plain.pattern = one.role == Component::kOnMetadataServer ? kOnMdt : kRaid0;
  if (one.overstriped) plain.pattern |= kOverstriped;
  if (names_file) plain.file = {0x2a, 0x200000401};
  plain.stripe_size = one.stripe_bytes / (one.role == Component::kExtension ? kExtensionUnit : 1);
  plain.stripe_count = static_cast<int16_t>(one.stripe_count);
  plain.stripe_offset = -1;  // Always, so that a copy of the attribute may start on any target.
  std::string bytes = bytes_of(plain);
  if (plain.magic == kPlainInPool) bytes += bytes_of(one.pool);
  for (int64_t stripe = 0; one.exists && stripe < one.stripe_count; ++stripe) {
    const auto target = static_cast<uint32_t>((one.first_target + stripe) % targets);
    bytes += bytes_of(Object{{static_cast<uint64_t>(1000 + stripe), 0}, 0, target});
  }
  return bytes;
}

int parse_plain(std::string_view bytes, size_t at, int64_t targets, Component& one) {
  Plain plain{};
  if (!read(bytes, at, plain)) return ERANGE;
  if (plain.magic != kPlain && plain.magic != kPlainInPool) return EINVAL;
  if (plain.magic == kPlainInPool && !read(bytes, at + sizeof plain, one.pool)) return ERANGE;
  one.overstriped = plain.pattern == (kRaid0 | kOverstriped);
  if (plain.pattern == kOnMdt) {
    one.role = Component::kOnMetadataServer;
    one.stripe_bytes = one.end;
    return one.begin == 0 && one.end != INT64_MAX ? 0 : EINVAL;
  }
  if (plain.pattern > kRaid0 && !one.overstriped) return EINVAL;
  if (plain.stripe_size % kStripeUnit != 0 || plain.stripe_offset >= targets) return EINVAL;
  one.stripe_bytes = plain.stripe_size * (one.role == Component::kExtension ? kExtensionUnit : 1);
  one.stripe_count = std::max<int64_t>(plain.stripe_count, -1);
  one.first_target = plain.stripe_offset;
  return 0;
}

}  // namespace

std::string attribute_of(const Layout& layout, int64_t targets) {
  const Component& first = layout.components[0];
  if (!layout.composite) return plain_attribute(first, first.exists, targets);
  const size_t first_plain = sizeof(Composite) + layout.count * sizeof(Entry);
  std::string entries;
  std::string plains;
  for (const Component& one : layout) {
    const std::string plain = plain_attribute(one, false, targets);
    Entry entry{};
    entry.id = one.id;
    entry.flags = one.exists ? kInstantiated : one.role == Component::kExtension ? kExtension : 0;
    entry.begin = one.begin;
    entry.end = one.end == INT64_MAX ? UINT64_MAX : one.end;
    entry.offset = first_plain + plains.size();
    entry.size = plain.size();
    entries += bytes_of(entry);
    plains += plain;
  }
  Composite header{};
  header.magic = kComposite;
  header.size = first_plain + plains.size();
  header.generation = layout.generation;
  header.entries = layout.count;
  return bytes_of(header) + entries + plains;
}

size_t attribute_length(const void* attribute) {
  Composite header{};
  std::memcpy(&header, attribute, sizeof header);
  if (header.magic == kComposite) return header.size;
  if (header.magic == kPlainInPool) return sizeof(Plain) + kPoolName;
  return header.magic == kPlain ? sizeof(Plain) : 0;
}

int parse_attribute(std::string_view attribute, int64_t targets, Layout& layout) {
  Composite header{};
  if (!read(attribute, 0, header)) return ERANGE;
  layout.composite = header.magic == kComposite;
  layout.count = layout.composite ? header.entries : 1;
  if (!layout.composite) return parse_plain(attribute, 0, targets, layout.components[0]);
  if (header.entries == 0 || header.entries > layout.components.size()) return EINVAL;
  const Component* before = nullptr;
  for (Component& one : layout) {
    Entry entry{};
    if (!read(attribute, sizeof header + (&one - layout.begin()) * sizeof entry, entry))
      return ERANGE;
    one.begin = static_cast<int64_t>(entry.begin);
    one.end = static_cast<int64_t>(std::min<uint64_t>(entry.end, INT64_MAX));
    if (entry.flags & kExtension) one.role = Component::kExtension;
    if (one.begin != (before ? before->end : 0) || one.end < one.begin) return EINVAL;
    if (const int error = parse_plain(attribute, entry.offset, targets, one)) return error;
    if (one.role == Component::kExtension &&
        (!before || before->role != Component::kStriped || one.stripe_bytes == 0))
      return EINVAL;
    before = &one;
  }
  return 0;
}

}  // namespace striped_fs
