#include "comm/network.hpp"

#include <algorithm>

#include "engine/engine.hpp"
#include "support/failure.hpp"
#include "support/immortal.hpp"
#include "support/must_allocate.hpp"

namespace gpuio {
namespace {

int rank_in(MPI_Comm comm) {
  int rank = 0;
  check_mpi(PMPI_Comm_rank(comm, &rank));
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  check_mpi(PMPI_Comm_size(comm, &size));
  return size;
}

struct Kept {
  struct Entry {
    MPI_Group group = MPI_GROUP_NULL;
    std::shared_ptr<Network> network;

    void clear() {
      if (network) PMPI_Group_free(&group);
      network.reset();
    }
  };

  Entry* entry_for(MPI_Comm comm) {
    MPI_Group group = MPI_GROUP_NULL;
    check_mpi(PMPI_Comm_group(comm, &group));
    auto* const found = std::find_if(all.begin(), all.end(), [&](const Entry& entry) {
      int likeness = MPI_UNEQUAL;
      if (entry.network) PMPI_Group_compare(group, entry.group, &likeness);
      return likeness == MPI_IDENT;
    });
    PMPI_Group_free(&group);
    return found == all.end() ? nullptr : found;
  }

  void keep(MPI_Comm comm, const std::shared_ptr<Network>& network) {
    const std::lock_guard lock(mutex);
    Entry* entry = entry_for(comm);
    if (entry == nullptr) entry = &all.at(added++ % all.size());
    entry->clear();
    check_mpi(PMPI_Comm_group(comm, &entry->group));
    entry->network = network;
  }

  std::mutex mutex;
  std::array<Entry, 8> all;
  std::size_t added = 0;
};

struct Node {
  int leader = 0;
  int ranks = 1;
  SharedMemory::Pointer boxes;  // Null for a rank that is alone.
  bool whole = true;            // False if it has been broken up.
};

Node find_node(MPI_Comm all) {
  const int rank = rank_in(all);
  MPI_Comm comm = MPI_COMM_NULL;
  if (PMPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &comm) != MPI_SUCCESS)
    return {rank, 1, nullptr, false};
  const std::unique_ptr<MPI_Comm, int (*)(MPI_Comm*)> owner(&comm, PMPI_Comm_free);
  Node node{rank, size_of(comm), nullptr};
  if (node.ranks == 1) return node;

  using Kind = SharedMemory::Kind;
  for (const Kind kind : {Kind::descriptor, Kind::segment}) {
    std::optional<Failure> ignored;  // The others must hear of it, and messages can stand in.
    struct {
      Bytes leader;
      SharedMemory::Name name;
    } first{rank, {}};
    node.boxes.reset();
    attempt(ignored, [&] {
      if (rank_in(comm) == 0) node.boxes = SharedMemory::create(Mail::size_for(node.ranks), kind);
      if (node.boxes) first.name = node.boxes->name();
    });
    check_mpi(PMPI_Bcast(&first, sizeof first, MPI_BYTE, 0, comm));
    enum : int { kShared, kFailed, kHidden };
    int outcome = node.boxes ? kShared : kFailed;
    attempt(ignored, [&] {
      if (first.leader == rank) return;
      node.boxes = SharedMemory::attach(first.name);
      outcome = node.boxes ? kShared : SharedMemory::is_hidden(first.name) ? kHidden : kFailed;
    });
    check_mpi(PMPI_Allreduce(MPI_IN_PLACE, &outcome, 1, MPI_INT, MPI_MAX, comm));
    if (outcome == kShared) {
      if (kind == Kind::segment) SharedMemory::lease_segments();
      node.boxes->close_descriptor();
      node.leader = static_cast<int>(first.leader);
      return node;
    }
    if (kind == Kind::segment && rank == 0) {
      attempt(ignored, [] {
        warn_once(
            "the ranks of a node cannot share memory, so collectives are slower and pin more. "
            "Give their containers one IPC namespace, as with --ipc=host.");
      });
    }
    if (outcome == kFailed) break;
  }
  return {rank, node.ranks, nullptr, false};
}

}  // namespace

// Unlike MPI_Comm_dup, MPI_Comm_create runs none of the application's attribute callbacks.
OwnComm::OwnComm(MPI_Comm like) {
  MPI_Group ranks = MPI_GROUP_NULL;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  check_mpi(PMPI_Comm_group(like, &ranks));
  PMPI_Comm_get_errhandler(like, &handler);
  PMPI_Comm_set_errhandler(like, MPI_ERRORS_RETURN);
  if (PMPI_Comm_create(like, ranks, &comm_) != MPI_SUCCESS) comm_ = MPI_COMM_NULL;
  PMPI_Comm_set_errhandler(like, handler);
  PMPI_Errhandler_free(&handler);
  PMPI_Group_free(&ranks);
  if (comm_ != MPI_COMM_NULL) PMPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
}

OwnComm::~OwnComm() {
  if (comm_ != MPI_COMM_NULL) PMPI_Comm_free(&comm_);
}

Network::Network(OwnComm& comm, Bytes id, Topology topology, SharedMemory::Pointer boxes,
                 int node_ranks)
    : id_(id),
      topology_(std::move(topology)),
      tree_(topology_, rank_in(comm.get())),
      node_ranks_(node_ranks),
      mail_(one_node() ? MPI_COMM_NULL : comm.get(), rank_in(comm.get()),
            topology_.neighbours_of(rank_in(comm.get())), std::move(boxes)) {
  if (!one_node()) comm_ = std::move(comm);
}

std::shared_ptr<Network> Network::find(MPI_Comm comm) {
  auto& kept = immortal<Kept>();
  const std::lock_guard lock(kept.mutex);
  const Kept::Entry* entry = kept.entry_for(comm);
  return entry == nullptr ? nullptr : entry->network;
}

std::shared_ptr<Network> Network::create(MPI_Comm comm, Bytes id) {
  OwnComm own(comm);
  if (!own) return nullptr;
  const Node node = find_node(own.get());
  auto leaders = must_allocate([&] { return std::vector<int>(size_of(comm)); });
  check_mpi(PMPI_Allgather(&node.leader, 1, MPI_INT, leaders.data(), 1, MPI_INT, own.get()));
  auto network = must_allocate([&] {
    return std::make_shared<Network>(own, id, Topology(leaders), node.boxes, node.ranks);
  });
  // A program that uses only sessions has no MPI_Finalize to free it in.
  if (node.whole && mpi_is_initialized()) immortal<Kept>().keep(comm, network);
  return network;
}

void Network::release_kept() {
  auto& kept = immortal<Kept>();
  const std::lock_guard lock(kept.mutex);
  for (Kept::Entry& entry : kept.all) entry.clear();
}

}  // namespace gpuio
