#pragma once

#include <memory>
#include <optional>

#include "file/file.hpp"
#include "memory/source.hpp"

namespace gpuio {

// What a call's buffer, count and datatype name.
struct Memory {
  // Throws if the arguments are invalid, or the buffer overruns a device allocation.
  static Memory of(const void* base, Bytes count, MPI_Datatype type);

  Buffer buffer;
  Signature signature;
};

// What one rank has found out about its own buffer.
struct Classified {
  std::optional<Memory> memory;
  std::optional<Failure> failure;
  bool staged = false;  // The stock MPI could not run the call.

  // Throws the failure.
  Memory take() { return failure ? throw Failure(*failure) : std::move(memory.value()); }
};

// One rank's part of a call, checked against the file. Points count from the start of the buffer.
class Job {
 public:
  Job(File& file, const gpuio_access& access, Memory memory);

  // A write of host memory to one run of the file, whatever its view.
  static Job of_bytes(const Setup& setup, Range run, const std::byte* data);

  // The same job, for only this chunk of a write.
  Job part(const Chunk& chunk) const;
  // From now on its bytes are in this copy, packed, and wait for no GPU work.
  void read_from(Buffer copy);
  bool copied() const { return copied_; }
  // The packed offset at which its buffer starts.
  Bytes buffer_start() const { return copied_ ? from_.packed : 0; }

  Direction direction() const { return direction_; }
  const Buffer& buffer() const { return memory_.buffer; }
  const Setup& setup() const { return *setup_; }
  const View& view() const { return setup_->view; }
  // Null in the native representation.
  const Signature* conversion() const { return view().converts() ? &memory_.signature : nullptr; }

  // The application's work that the copies must still wait for.
  Sync sync() const { return sync_; }
  void set_ordered() { sync_ = Sync::none; }

  Mover::Options mover_options(Bytes scratch) const {
    return {sync_, setup_->settings.max_pinned, scratch, false, true, setup_->settings.kernel};
  }

  // The etypes that the call asked for.
  Bytes etypes() const { return size_.stored / view().etype_size; }

  void place_at(Bytes etype_offset);
  Bytes start() const { return start_; }  // In bytes of the view.
  const Layout& places() const { return places_; }
  Range in_view(const Chunk& chunk) const {
    return {start_ + chunk.from.stored, start_ + chunk.to.stored};
  }
  // In the file: from its first byte to its last, and how long its runs are on average.
  Range span() const { return span_; }
  bool has_holes() const {
    return end_.stored > 0 && (span().size() != all().stored() || !places_.ascending());
  }
  Bytes mean_run() const;

  // MPIs overwrite the buffer beyond the end of the file and count it as read, so a read asks
  // only for what is there.
  void stop_at_file_size(Bytes file_size);
  bool knows_file_size() const { return knows_file_size_; }

  // What to ask the MPI for, in whole etypes, and how much of that is data.
  Chunk all() const { return {from_, end_}; }
  Point valid() const { return valid_; }

  // The last whole scalar within `stored` bytes.
  Point point_within(Bytes stored) const;

  // The fewest packed bytes that are sure to hold a chunk.
  Bytes smallest_chunk() const;

  // The longest chunk of whole etypes from `from` with at most `capacity` packed bytes that ends
  // by the stored offset `limit`. It may be empty.
  Chunk chunk_from(Point from, Bytes capacity, Bytes limit = kNoLimit) const;

 private:
  Job() = default;
  void find_span();

  Direction direction_ = Direction::write;
  Memory memory_;
  std::shared_ptr<const Setup> setup_;
  Sync sync_ = Sync::none;
  bool copied_ = false;
  Point from_;
  Point size_;
  Point end_;
  Point valid_;
  bool knows_file_size_ = false;
  Bytes start_ = 0;
  Layout places_;
  Range span_;
};

}  // namespace gpuio
