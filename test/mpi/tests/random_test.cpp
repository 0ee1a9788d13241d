// Case n is a function of TEST_SEED + n, for n below TEST_CASES.
#include <cstdlib>

#include "mpi/harness/expect.h"
#include "mpi/harness/random_history.h"
#include "mpi/harness/random_scenario.h"
#include "mpi/harness/striped_mount.h"
#include "mpi/model/random_type.h"

namespace suite {
namespace {

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::stoull(text) : otherwise;
}

template <class Case>
void for_each_seed(Case run) {
  const uint64_t first = setting("TEST_SEED", 1);
  const uint64_t cases = setting("TEST_CASES", 10 * all_calls().size());
  for (uint64_t seed = first; seed < first + cases; ++seed) {
    const std::string recipe = "TEST_SEED=" + std::to_string(seed) + " TEST_CASES=1 on " +
                               std::to_string(ranks()) + " ranks";
    // A crash or a hang prints no trace.
    if (rank() == 0 && std::getenv("TEST_VERBOSE")) std::puts(recipe.c_str());
    SCOPED_TRACE("reproduce with " + recipe);
    run(seed);
    if (on_any_rank(testing::Test::HasFailure()) && !std::getenv("TEST_KEEP_GOING")) return;
  }
}

// TEST_CLIENT_LOCKS=global or node says that each rank's $TMPDIR is on a client of its own of a
// real file system.
std::optional<StripedFs::Locks> locks_of_clients() {
  const char* locks = std::getenv("TEST_CLIENT_LOCKS");
  if (locks == nullptr) return std::nullopt;
  return locks == std::string("global") ? StripedFs::kGlobal : StripedFs::kOfEachNode;
}

void check_random(const std::vector<Call>& calls) {
  for_each_seed([&](uint64_t seed) {
    const Scenario scenario = random_scenario(calls[seed % calls.size()], seed);
    // The MPI builds these on locks that all clients see.
    const bool needs_locks = scenario.atomic || scenario.call.shared();
    if (needs_locks && locks_of_clients() == StripedFs::kOfEachNode) return;
    if (rank() == 0 && std::getenv("TEST_VERBOSE")) std::puts(scenario.text().c_str());
    check(scenario);
  });
}

TEST(Random, CallsMatchTheModel) { check_random(all_calls()); }

// Only the calls that have a choice of strategy.
TEST(RandomCollectives, MatchTheModel) {
  check_random(
      calls_where([](const Call& call) { return call.collective && !call.nonblocking(); }));
}

// Except on real clients, each history chooses a model of a file system.
TEST(RandomHistories, MatchTheModel) {
  const std::optional<StripedFs::Locks> clients = locks_of_clients();
  std::optional<StripedMount> mount;
  if (!clients) mount.emplace();
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  int histories = 0;
  int failed = 0;
  int64_t calls = 0;
  for_each_seed([&](uint64_t seed) {
    const History history = random_history(seed, clients);
    const bool verbose = std::getenv("TEST_VERBOSE") != nullptr;
    if (rank() == 0 && verbose) std::puts(history.text().c_str());
    if (mount) mount->change_to(history.file_system);
    const int earlier = result.total_part_count();
    check(history);
    ++histories;
    for (const Step& step : history.steps) calls += step.kind == Step::kAccess ? 1 : 0;
    if (!on_any_rank(result.total_part_count() > earlier)) return;
    ++failed;
    if (rank() == 0 && !verbose) std::puts(history.text().c_str());
  });
  if (rank() == 0)
    std::printf("%d histories of %ld data-access calls; %d failed\n", histories, calls, failed);
}

TEST(Random, ModelMatchesMpiPack) {
  for_each_seed([](uint64_t seed) {
    Dice dice(seed);
    // No single bytes: Open MPI packs a vector of them with stride -1 wrongly.
    const Type type = random_type(dice, Use::kSource, {MPI_SHORT, MPI_INT, MPI_DOUBLE}, 3);
    const Pieces elements = type.repeated(kMostInstances);
    const Piece reach = hull(elements);
    const Bytes image = noise(reach.bytes, seed);
    const auto* origin =
        reinterpret_cast<void*>(reinterpret_cast<int64_t>(image.data()) - reach.offset);
    Bytes packed(kMostInstances * type.size());
    int position = 0;
    EXPECT_MPI_SUCCESS(MPI_Pack(origin, kMostInstances, type.handle(), packed.data(),
                                static_cast<int>(packed.size()), &position, MPI_COMM_SELF));
    EXPECT_BYTES(packed, gather(image, -reach.offset, elements)) << type.text();
  });
}

}  // namespace
}  // namespace suite
