// What has been asked of one HDF5, so that it is not asked again in every call.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "frontend/hdf5/storage.hpp"

namespace gpuio::hdf5 {

// No lock here is held in a call of HDF5, which has its own and may call back.
template <class Facts>
class ByDataset {
 public:
  using Pointer = std::shared_ptr<const Facts>;

  Pointer find(hid_t dataset) {
    const std::lock_guard lock(mutex_);
    const auto found = facts_.find(dataset);
    return found != facts_.end() ? found->second : nullptr;
  }

  Pointer keep(const Library& h5, hid_t dataset, const Pointer& facts) {
    std::unique_lock lock(mutex_);
    facts_[dataset] = facts;
    if (facts_.size() < room_) return facts;
    const auto all = facts_;
    for (const auto& [id, unused] : all) {
      lock.unlock();
      const bool closed = h5.H5Iis_valid(id) <= 0;
      lock.lock();
      if (closed) facts_.erase(id);
    }
    room_ = 2 * facts_.size() + 64;
    return facts;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<hid_t, Pointer> facts_;
  size_t room_ = 64;  // When that many are known, the closed ones are forgotten.
};

template <class Key>
class LockedSet {
 public:
  bool has(Key key) {
    const std::lock_guard lock(mutex_);
    return keys_.count(key) != 0;
  }
  void set(Key key, bool member) {
    const std::lock_guard lock(mutex_);
    member ? void(keys_.insert(key)) : void(keys_.erase(key));
  }

 private:
  std::mutex mutex_;
  std::set<Key> keys_;
};

struct CompressedDataset;

// HDF5 uses no identifier twice until H5close, which ends this object.
struct Known {
  static Known& of(const Library& h5);
  ~Known();

  ByDataset<File> files;
  ByDataset<Storage> storage;
  ByDataset<CompressedDataset> compressed;
  ByDataset<bool> read;  // Those that this rank has read from. The value is unused.
  std::atomic<const Number*> numbers{nullptr};  // A list that only grows.
  LockedSet<unsigned long> on_other_drivers;    // The numbers of parallel files outside MPI-IO.
  // An object without a link is freed when it is closed, and the ranks need not close it together.
  // So nothing is written behind in these files.
  LockedSet<MPI_File> with_nameless_objects;
};

}  // namespace gpuio::hdf5
