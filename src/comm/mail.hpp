#pragma once

#include <mpi.h>

#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "memory/shared_memory.hpp"

namespace gpuio {

using Words = std::vector<Bytes>;

// Small messages between the ranks of a group, which never wait for the receiver. Within a node
// they go through shared memory, so a thread that may not call MPI can send and receive them.
// Any thread may use it. No method throws for lack of memory.
class Mail {
 public:
  // The file, the number of its collective call, and what the message is within that.
  using Subject = std::array<Bytes, 3>;
  struct Message {
    int from = 0;
    Words words;
  };

  // `boxes` has `size_for` bytes, and is shared by the `neighbours`, who are in ascending order.
  // With a null `comm` there are no other ranks, and no method calls MPI.
  static Bytes size_for(std::size_t neighbours);
  Mail(MPI_Comm comm, int rank, std::vector<int> neighbours, SharedMemory::Pointer boxes);
  Mail(const Mail&) = delete;
  Mail& operator=(const Mail&) = delete;
  ~Mail();

  // Shared memory is `nearby`, and MPI keeps delivering after the sender has left gpuio.
  enum class Way { nearby, mpi };
  void send(int to, const Subject& subject, const Bytes* words, std::size_t count, Way way);

  // Those with one subject from one sender keep their order. Call `poll` first.
  std::optional<Message> take(const Subject& subject);

  // Pushes what a full box has held back, and fetches what has arrived.
  void poll();

  // Whether nothing of this call is held back, so that its sender may stop polling.
  bool sent_all(Bytes file, Bytes call);

 private:
  struct Box;
  struct Outgoing {
    Words words;  // The subject, then the message.
    std::size_t sent = 0;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  Box& box_of(std::size_t neighbour) const;
  void push(std::size_t neighbour, std::deque<Outgoing>& queue);
  void fetch_nearby();
  void fetch_from_mpi();
  void deliver(int from, Words& words);

  MPI_Comm comm_;
  int rank_;
  std::vector<int> neighbours_;
  std::size_t own_;  // Among the neighbours.
  SharedMemory::Pointer boxes_;

  std::mutex mutex_;  // For the rest.
  std::map<std::size_t, std::deque<Outgoing>> held_back_;
  std::list<Outgoing> in_mpi_;
  std::vector<Words> partial_;  // From each neighbour.
  std::multimap<Subject, Message> arrived_;
};

}  // namespace gpuio
