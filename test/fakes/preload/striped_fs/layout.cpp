// The records are those of Lustre's lustre_user.h, field by field.
#include "fakes/preload/striped_fs/layout.h"

#include <vector>

namespace striped_fs {
namespace {

constexpr uint32_t kMagicV1 = 0x0BD10BD0;
constexpr uint32_t kMagicV3 = 0x0BD30BD0;
constexpr uint32_t kMagicComposite = 0x0BD60BD0;
constexpr uint32_t kRaid0 = 1;
constexpr uint32_t kInstantiated = 0x10;
constexpr uint64_t kEndOfFile = UINT64_MAX;

struct Component {
  uint64_t begin;
  uint64_t end;
  int64_t stripe_bytes;
  int64_t targets;
};

Component component_at(const StripedFs& model, uint64_t offset) {
  if (model.kind != StripedFs::kLustreProgressive)
    return {0, kEndOfFile, model.stripe_bytes, model.targets};
  const uint64_t border = 4 * model.stripe_bytes;
  if (offset < border) return {0, border, model.stripe_bytes, 1};
  return {border, kEndOfFile, 4 * model.stripe_bytes, model.targets};
}

template <class Field>
void put(std::string& record, uint64_t value) {
  const auto field = static_cast<Field>(value);
  record.append(reinterpret_cast<const char*>(&field), sizeof field);
}

// lov_user_md_v1 or _v3. A component has no objects until it is first written.
std::string plain_layout(const Component& component, bool in_pool, bool has_objects) {
  std::string record;
  put<uint32_t>(record, in_pool ? kMagicV3 : kMagicV1);
  put<uint32_t>(record, kRaid0);
  put<uint64_t>(record, 0x2a);  // lmm_oi
  put<uint64_t>(record, 0x200000401);
  put<uint32_t>(record, component.stripe_bytes);
  put<uint16_t>(record, component.targets);
  put<uint16_t>(record, has_objects ? 0 : UINT16_MAX);  // The generation, or "any first target".
  if (in_pool) record += std::string("flash").append(11, '\0');
  for (int64_t target = 0; has_objects && target < component.targets; ++target) {
    put<uint64_t>(record, 1000 + target);  // l_ost_oi
    put<uint64_t>(record, 0);
    put<uint32_t>(record, 0);  // l_ost_gen
    put<uint32_t>(record, target);
  }
  return record;
}

// lov_comp_md_v1, its entries, and their plain layouts.
std::string composite_layout(const std::vector<Component>& components, uint64_t file_size) {
  constexpr size_t kHeader = 32;
  constexpr size_t kEntry = 48;
  const size_t first_layout = kHeader + components.size() * kEntry;
  std::string entries;
  std::string layouts;
  for (const Component& component : components) {
    const bool written = component.begin == 0 || component.begin < file_size;
    const std::string layout = plain_layout(component, false, written);
    put<uint32_t>(entries, 1 + entries.size() / kEntry);  // lcme_id
    put<uint32_t>(entries, written ? kInstantiated : 0);
    put<uint64_t>(entries, component.begin);
    put<uint64_t>(entries, component.end);
    put<uint32_t>(entries, first_layout + layouts.size());
    put<uint32_t>(entries, layout.size());
    entries.append(16, '\0');
    layouts += layout;
  }
  std::string header;
  put<uint32_t>(header, kMagicComposite);
  put<uint32_t>(header, first_layout + layouts.size());
  put<uint32_t>(header, components.size());  // lcm_layout_gen
  put<uint16_t>(header, 0);                  // lcm_flags
  put<uint16_t>(header, components.size());
  header.resize(kHeader);
  return header + entries + layouts;
}

}  // namespace

Stripe stripe_at(const StripedFs& model, int64_t offset) {
  const Component component = component_at(model, offset);
  const int64_t number = offset / component.stripe_bytes;
  const int64_t begin = number * component.stripe_bytes;
  return {begin, begin + component.stripe_bytes, number % component.targets};
}

std::string lustre_layout(const StripedFs& model, int64_t file_size) {
  const Component first = component_at(model, 0);
  switch (model.kind) {
    case StripedFs::kLustre:
    case StripedFs::kLustrePool:
      return plain_layout(first, model.kind == StripedFs::kLustrePool, true);
    case StripedFs::kLustreProgressive:
      return composite_layout({first, component_at(model, first.end)}, file_size);
    default:
      return "";
  }
}

}  // namespace striped_fs
