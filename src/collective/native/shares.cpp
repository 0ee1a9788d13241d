#include "collective/native/shares.hpp"

#include "layout/wire.hpp"
#include "support/insist.hpp"

namespace gpuio::native {
namespace {

constexpr int kShareTag = 1;

Share receive(MPI_Comm comm, int source) {
  MPI_Status status{};
  int length = 0;
  check_mpi(PMPI_Probe(source, kShareTag, comm, &status));
  check_mpi(PMPI_Get_count(&status, MPI_INT64_T, &length));
  auto words = insist([&] { return std::vector<Bytes>(length); });
  check_mpi(PMPI_Recv(words.data(), length, MPI_INT64_T, status.MPI_SOURCE, kShareTag, comm,
                      MPI_STATUS_IGNORE));
  Layout places = insist([&] {
    const Bytes* layout = &words[3];
    return deserialize(layout);
  });
  return {std::move(places), static_cast<int>(words[0]), static_cast<int>(words[1]),
          static_cast<int>(words[2])};
}

int length_of(const std::vector<Bytes>& words) {
  return narrow<int>(static_cast<Bytes>(words.size()));
}

}  // namespace

std::vector<Bytes> describe(const Share& share) {
  std::vector<Bytes> words{share.rank, share.leader, share.neighbour};
  serialize(share.places, words);
  return words;
}

std::vector<Share> tell_aggregators(const Group& group, const Plan& plan, const Share& own,
                                    const std::vector<int>& aggregators, std::optional<int> seat) {
  auto senders = insist([&] { return std::vector<int>(plan.seats.size()); });
  for (const int aggregator : aggregators) senders[aggregator] = 1;
  check_mpi(PMPI_Allreduce(MPI_IN_PLACE, senders.data(), plan.domains.aggregators, MPI_INT, MPI_SUM,
                           group.comm()));

  std::vector<std::vector<Bytes>> messages;
  auto requests = insist([&] { return std::vector<MPI_Request>(aggregators.size()); });
  for (const int aggregator : aggregators) {
    Share part = own;
    insist([&] {
      part.places = part_for(own.places, plan.domains, aggregator);
      messages.push_back(describe(part));
    });
    const std::vector<Bytes>& words = messages.back();
    check_mpi(PMPI_Isend(words.data(), length_of(words), MPI_INT64_T, plan.seats[aggregator].rank,
                         kShareTag, group.comm(), &requests[messages.size() - 1]));
  }
  auto shares = insist([&] { return std::vector<Share>(seat ? senders[*seat] : 0); });
  for (Share& share : shares) share = receive(group.comm(), MPI_ANY_SOURCE);
  for (MPI_Request& request : requests) check_mpi(PMPI_Wait(&request, MPI_STATUS_IGNORE));
  return shares;
}

std::vector<Share> tell_leader(const Group& node, const Share& own) {
  if (node.rank() != 0) {
    const std::vector<Bytes> words = insist([&] { return describe(own); });
    check_mpi(PMPI_Send(words.data(), length_of(words), MPI_INT64_T, 0, kShareTag, node.comm()));
    return {};
  }
  auto shares = insist([&] { return std::vector<Share>(node.size(), own); });
  for (int neighbour = 1; neighbour < node.size(); ++neighbour)
    shares[neighbour] = receive(node.comm(), neighbour);
  return shares;
}

}  // namespace gpuio::native
