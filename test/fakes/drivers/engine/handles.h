#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>

namespace softgpu {

using Address = uintptr_t;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

template <class Pointer = void*>
Pointer pointer_to(Address address) {
  return reinterpret_cast<Pointer>(address);
}

// A number never issued before, for any type, so that no stale or foreign handle can match.
Address new_handle();

// The live objects of one type. Handles are looked up, never dereferenced.
template <class Handle, class Object>
class Handles {
 public:
  Handle add(std::shared_ptr<Object> object) {
    auto* handle = pointer_to<Handle>(new_handle());
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  std::shared_ptr<Object> find(Handle handle) const {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }

  void erase(Handle handle) { objects_.erase(handle); }

  template <class Predicate>
  void erase_if(Predicate doomed) {
    for (auto it = objects_.begin(); it != objects_.end();) {
      it = doomed(*it->second) ? objects_.erase(it) : std::next(it);
    }
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [handle, object] : objects_) visit(*object);
  }

  size_t size() const { return objects_.size(); }

 private:
  std::unordered_map<Handle, std::shared_ptr<Object>> objects_;
};

}  // namespace softgpu
