// A function that is given a time works from that, and not from the clock, so that the errors of
// many sleeps do not add up. It sleeps before it queues: a turn that is taken for a later time
// would keep the link idle until then.
#include "fakes/preload/striped_fs/client.h"

#include <algorithm>
#include <map>
#include <random>
#include <utility>

namespace striped_fs {
namespace {

constexpr int64_t kCopyStep = 1 << 20;
// A shorter sleep would take far longer than it should. The process's next copy makes up for it.
constexpr int64_t kShortestSleep = 200'000;

void sleep_up_to(int64_t most_us) {
  thread_local std::minstd_rand random(now());
  if (most_us > 0 && random() % 2 == 0)
    sleep_until(now() + static_cast<int64_t>(random() % most_us) * 1000);
}

void doze_until(int64_t time) {
  if (time - now() > kShortestSleep) sleep_until(time);
}

template <class Visit>
void for_each_piece(const Layout& layout, int64_t targets, const Request& request, Visit visit) {
  for (int64_t at = request.offset; at < request.end();) {
    const Piece piece = first_piece(layout, targets, at, request.end());
    visit(piece);
    at = piece.end;
  }
}

}  // namespace

Client::Client(const StripedFs& model, Files& files, Servers& servers)
    : model_(model),
      files_(files),
      servers_(servers),
      latency_(model.latency_us * 1000),
      message_(model.message_us * 1000) {}

ssize_t Client::serve(const FileId& id, const Request& request,
                      const std::function<ssize_t()>& transfer) {
  const int old_errno = errno;
  servers_.count_in_flight(1, request.bytes);
  sleep_up_to(model_.jitter_us);
  Layout layout;
  int error = servers_.pass_trap(request);
  if (error == 0) error = prepare(id, request, layout);
  const int64_t arrival = now();
  const bool cached = model_.cache_bytes > 0 && !request.direct;
  // A read's length is known only afterwards. A write takes its place in the queue at once.
  const bool queues_first = error == 0 && request.writes && !cached;
  int64_t end = queues_first ? go_to_targets(id, layout, request, arrival).end + latency_ : 0;
  const ssize_t moved = error == 0 ? transfer() : -1;
  if (moved < 0 && error == 0) error = errno;
  Request served = request;
  served.bytes = std::max<int64_t>(moved, 0);
  servers_.count(served, layout);
  if (cached && request.writes) {
    doze_until(write_to_cache(id, layout, served, arrival));
  } else if (cached) {
    doze_until(read_through_cache(id, layout, served, arrival));
  } else {
    if (!queues_first) end = go_to_targets(id, layout, served, arrival).end + latency_;
    sleep_until(end);
  }
  servers_.count_in_flight(-1, -request.bytes);
  errno = moved < 0 ? error : old_errno;
  return moved;
}

// Returns Lustre's error for a write that the layout has no place for.
int Client::prepare(const FileId& id, const Request& request, Layout& layout) {
  const Files::Held file = files_.hold(id);
  if (request.writes && request.bytes > 0) {
    if (file->layout.count == 0) return EBADF;
    if (request.end() > (file->layout.end() - 1)->end) return ENODATA;
    instantiate(file->layout, request.offset, request.end(), files_.allocator());
  }
  layout = file->layout;
  return 0;
}

// The objects are served side by side. The span is from the last lock's grant to the last byte.
Client::Span Client::go_to_targets(const FileId& id, const Layout& layout, const Request& request,
                                   int64_t time) {
  std::map<std::pair<int64_t, int64_t>, int64_t> bytes_of_object;
  int64_t start = time;
  {
    const Files::Held file = files_.hold(id);
    for_each_piece(layout, model_.targets, request, [&](const Piece& piece) {
      bytes_of_object[{piece.object, piece.target}] += piece.bytes();
      if (model_.is_lustre() && piece.target >= 0)
        start = std::max(start, lock(*file.file, request, piece, time));
    });
  }
  sleep_until(start);
  int64_t end = start;
  for (const auto& [object, bytes] : bytes_of_object)
    end = std::max(end, servers_.queue(model_.node, object.second, request.writes, bytes, start));
  return {start, end};
}

// The cache keeps nothing to be read again, but it reads ahead of a reader that goes straight on.
int64_t Client::read_through_cache(const FileId& id, const Layout& layout, const Request& request,
                                   int64_t time) {
  const int64_t last_end = std::exchange(
      files_.hold(id)->on_node.at(model_.node % kMostNodes).read_up_to, request.end());
  const Span fetch = go_to_targets(id, layout, request, time);
  const int64_t copied = take_turn(copy_free_at_, fetch.start, request.bytes, copy_rate(false));
  return std::max(fetch.end, copied) + (last_end > 0 && last_end == request.offset ? 0 : latency_);
}

// Lustre locks and copies one object's piece after another.
int64_t Client::write_to_cache(const FileId& id, const Layout& layout, const Request& request,
                               int64_t time) {
  for_each_piece(layout, model_.targets, request, [&](const Piece& piece) {
    time = lock(*files_.hold(id).file, request, piece, time);
    for (Piece step = piece; step.begin < piece.end; step.begin = step.end) {
      step.end = std::min(step.begin + kCopyStep, piece.end);
      doze_until(time);
      time = take_turn(copy_free_at_, time, step.bytes(), model_.copy_rate);
      doze_until(time);
      time = add_to_cache(id, step, time);
    }
  });
  return time;
}

// Half of the cache is for bytes that wait to fill a request, and half for those on their way.
// Returns when there is room again.
int64_t Client::add_to_cache(const FileId& id, const Piece& piece, int64_t time) {
  const Files::Held file = files_.hold(id);
  ExtentLock lost{model_.node, true, piece, 0, 0, 0, 0, 0, 0};
  ExtentLock* held = file->locks.find(model_.node, true, piece);
  ExtentLock& lock = held != nullptr ? *held : lost;
  lock.unsent_bytes += piece.bytes();
  const int64_t half = model_.cache_bytes / 2;
  const int64_t share = half / std::max<int64_t>(objects_on_targets(file->layout), 1);
  if (held != nullptr && lock.unsent_bytes < std::min(kLargestTargetWrite, share)) return time;
  send(*file.file, lock, time);
  const int64_t rate = model_.link_rate != 0 ? model_.link_rate : model_.target_rate;
  return std::max(time, lock.written_at - latency_ - time_for(half, rate));
}

// Returns when the piece may be used. Only Lustre counts locks and takes them away: the others'
// serve to hold what is in the cache.
int64_t Client::lock(File& file, const Request& request, const Piece& piece, int64_t time) {
  const auto take_away = [&](ExtentLock& lock) { return call_back(file, lock, time); };
  // For direct I/O the target itself takes the lock, for as long as the request lasts.
  if (request.direct) return file.locks.revoke(request.writes, piece, time, take_away);
  ExtentLock* held = file.locks.find(model_.node, request.writes, piece);
  if (held == nullptr && model_.is_lustre()) {
    servers_.count(Servers::kExtentLock);
    const int64_t clear_at = file.locks.revoke(request.writes, piece, time, take_away);
    held = &file.locks.grant(model_.node, request.writes, piece, clear_at + message_, take_away);
  } else if (held == nullptr) {
    held = &file.locks.grant(model_.node, request.writes, piece, time, take_away);
    held->begin = 0;
    held->end = INT64_MAX;
  }
  const int64_t rate = model_.cache_bytes == 0 ? model_.target_rate : copy_rate(request.writes);
  held->busy_until = std::max(held->busy_until, time) + time_for(piece.bytes(), rate);
  return std::max(time, held->granted_at);
}

// A node gives up a lock when its calls are done with it and their bytes are on the target.
int64_t Client::call_back(File& file, ExtentLock& lock, int64_t time) {
  if (model_.is_lustre()) servers_.count(Servers::kCallback);
  send(file, lock, time);
  const int64_t idle_at = lock.busy_until > time ? lock.busy_until + latency_ : time;
  return std::max(idle_at, lock.written_at) + message_;
}

void Client::send(File& file, ExtentLock& lock, int64_t time) {
  if (lock.unsent_bytes == 0) return;
  const int64_t bytes = std::exchange(lock.unsent_bytes, 0);
  lock.written_at = servers_.queue(lock.node, lock.asked.target, true, bytes, time) + latency_;
  int64_t& of_file = file.on_node.at(lock.node % kMostNodes).written_at;
  of_file = std::max(of_file, lock.written_at);
}

void Client::sync(const FileId& id) {
  if (model_.cache_bytes == 0) return;
  int64_t end = std::max(now(), copy_free_at_.load());
  doze_until(end);
  {
    const Files::Held file = files_.hold(id);
    for (ExtentLock& lock : file->locks) {
      if (lock.node == model_.node) send(*file.file, lock, end);
    }
    end = std::max(end, file->on_node.at(model_.node % kMostNodes).written_at);
  }
  sleep_until(end);
}

// The targets are asked side by side, and each must in turn ask a node that may be writing.
void Client::ask_for_size(const FileId& id) {
  if (!model_.is_lustre() || id.is_folder) return;
  int64_t trips = 0;
  {
    const Files::Held file = files_.hold(id);
    const int64_t objects = objects_on_targets(file->layout);
    servers_.count(Servers::kSizeQuery, objects);
    const auto is_anothers = [&](const ExtentLock& lock) {
      return lock.writes && lock.node != model_.node;
    };
    if (objects > 0)
      trips = std::any_of(file->locks.begin(), file->locks.end(), is_anothers) ? 2 : 1;
  }
  sleep_until(now() + trips * message_);
}

}  // namespace striped_fs
