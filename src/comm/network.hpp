#pragma once

#include <atomic>
#include <memory>

#include "comm/mail.hpp"
#include "comm/topology.hpp"

namespace gpuio {

// A communicator of gpuio's own, with the ranks of another. Null if the MPI has none left.
class OwnComm {
 public:
  OwnComm() = default;
  explicit OwnComm(MPI_Comm like);  // Collective.
  OwnComm(OwnComm&& other) noexcept : comm_(std::exchange(other.comm_, MPI_COMM_NULL)) {}
  OwnComm& operator=(OwnComm&& other) noexcept {
    std::swap(comm_, other.comm_);
    return *this;
  }
  ~OwnComm();

  MPI_Comm get() const { return comm_; }
  explicit operator bool() const { return comm_ != MPI_COMM_NULL; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

// What all the files of one group of ranks share: its topology and its mail. The last few are
// kept, since a checkpoint is a new file each time.
class Network {
 public:
  // One that is kept for these ranks in this order, or null. Other ranks may find another.
  static std::shared_ptr<Network> find(MPI_Comm comm);
  // Collective. Null if the MPI has no communicator left. The id is the same on all ranks.
  static std::shared_ptr<Network> create(MPI_Comm comm, Bytes id);
  static void release_kept();

  // Takes the communicator if it needs one, once nothing can throw any more.
  Network(OwnComm& comm, Bytes id, Topology topology, SharedMemory::Pointer boxes, int node_ranks);

  Bytes id() const { return id_; }
  // Ranks that cannot share memory count as nodes of their own.
  const Topology& topology() const { return topology_; }
  const Tree& tree() const { return tree_; }
  bool one_node() const { return topology_.nodes.size() == 1; }
  int node_ranks() const { return node_ranks_; }
  MPI_Comm comm() const { return comm_.get(); }  // Null on one node.
  Mail& mail() { return mail_; }

  // On the first rank: the collectives that it has let run in the background.
  std::atomic<int>& admitted() { return admitted_; }

 private:
  OwnComm comm_;
  Bytes id_;
  Topology topology_;
  Tree tree_;
  int node_ranks_;
  Mail mail_;
  std::atomic<int> admitted_{0};
};

}  // namespace gpuio
