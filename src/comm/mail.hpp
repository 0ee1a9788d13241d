#pragma once

#include <mpi.h>

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <vector>

#include "memory/shared_memory.hpp"
#include "support/function_ref.hpp"

namespace gpuio {

using Words = std::vector<Bytes>;

// Messages between the ranks of a group. Nothing here waits for another rank. Within a node they go
// through shared memory, so a thread that may not call MPI can send and receive them. Any thread
// may use it. No method throws for lack of memory, and a vote's messages need none.
class Mail {
 public:
  // The file, the number of its collective call, and what the message is within that.
  using Subject = std::array<Bytes, 3>;
  struct Message {
    int from = 0;
    const Bytes* words = nullptr;
  };
  using Reader = FunctionRef<void(const Message&)>;

  // `boxes` has `size_for` bytes, and is shared by the `neighbours`, who are in ascending order.
  // With a null `comm` there are no other ranks, and no method calls MPI.
  static Bytes size_for(std::size_t neighbours);
  Mail(MPI_Comm comm, int rank, std::vector<int> neighbours, SharedMemory::Pointer boxes);
  Mail(const Mail&) = delete;
  Mail& operator=(const Mail&) = delete;
  ~Mail();

  void send(int to, const Subject& subject, const Bytes* words, std::size_t count);

  // Shows one to `read`, which must not use the mail, and returns whether there was one. Those with
  // one subject from one sender keep their order. Call `poll` first.
  bool take(const Subject& subject, Reader read);

  // Pushes what a full box has held back, and fetches what has arrived.
  void poll();

  // Whether all of this call's messages have left, so that its sender may stop polling.
  bool sent_all(Bytes file, Bytes call);

 private:
  struct Box;
  struct Letter {
    int peer = 0;
    Words words;  // The subject, then the message.
    std::size_t sent = 0;
    MPI_Request request = MPI_REQUEST_NULL;
  };
  using Letters = std::list<Letter>;
  using Inbox = std::multimap<Subject, Letters>;

  Letters blank(int peer, std::size_t size);
  void recycle(Letters& from, Letters::iterator letter);
  Box& box_of(std::size_t neighbour) const;
  bool push(Letter& letter);
  void fetch_nearby();
  void fetch_from_mpi();
  void deliver(Letters& from, Letters::iterator letter);

  MPI_Comm comm_;
  int rank_;
  std::vector<int> neighbours_;
  std::size_t own_;  // Among the neighbours.
  SharedMemory::Pointer boxes_;

  // These spare a poll that finds nothing the mutex.
  std::atomic<bool> any_unsent_{false};
  std::atomic<bool> any_arrived_{false};

  std::mutex mutex_;  // For the rest.
  Letters held_back_;
  Letters sending_;
  Letters receiving_;
  std::vector<Letters> partial_;  // From each neighbour.
  Inbox arrived_;
  Letters spare_letters_;
  std::vector<Inbox::node_type> spare_nodes_;
};

}  // namespace gpuio
