// Runs the selected tests on every rank and gives one verdict for each.
//
//   --threads      start MPI with MPI_THREAD_MULTIPLE
//   --no-gpu-yet   leave initialising the driver to the tests
//
// With TEST_NODES set, the run fails unless the MPI reports that many nodes.
#include <algorithm>

#include "mpi/harness/exit_status.h"
#include "mpi/harness/expect.h"
#include "mpi/harness/software_driver.h"

namespace suite {
namespace {

class MergedResults final : public testing::EmptyTestEventListener {
 public:
  int exit_status() const {
    if (failed_ > 0 || passed_ + skipped_ == 0) return EXIT_FAILURE;
    return passed_ > 0 ? EXIT_SUCCESS : kSkipped;
  }

 private:
  void OnTestStart(const testing::TestInfo& test) override {
    name_ = std::string(test.test_suite_name()) + "." + test.name();
    if (rank() == 0) std::printf("[ RUN     ] %s\n", name_.c_str());
  }

  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (part.skipped()) skip_reason_ = part.message();
    if (!part.failed()) return;
    std::printf("rank %d: %s:%d: %s\n", rank(), part.file_name() ? part.file_name() : "",
                part.line_number(), part.message());
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    audit_driver();
    std::string verdict;
    if (on_any_rank(test.result()->Failed())) {
      ++failed_;
      verdict = "[  FAILED ] " + name_;
    } else if (test.result()->Skipped()) {
      ++skipped_;
      verdict = "[ SKIPPED ] " + name_ + ": " + skip_reason_;
    } else {
      ++passed_;
      verdict =
          "[      OK ] " + name_ + " (" + std::to_string(test.result()->elapsed_time()) + " ms)";
    }
    if (rank() == 0) std::puts(verdict.c_str());
  }

  void OnTestProgramEnd(const testing::UnitTest&) override {
    if (rank() == 0) std::printf("%d passed, %d failed, %d skipped\n", passed_, failed_, skipped_);
  }

  std::string name_;
  std::string skip_reason_;
  int passed_ = 0;
  int failed_ = 0;
  int skipped_ = 0;
};

bool has_the_nodes_asked_for() {
  const char* asked = std::getenv("TEST_NODES");
  if (!asked) return true;
  const int found = nodes();
  if (found == std::stoi(asked)) return true;
  std::printf("FAILED: the MPI reports %d nodes, not %s\n", found, asked);
  return false;
}

int run_tests(bool start_gpu) {
  if (!has_the_nodes_asked_for()) return EXIT_FAILURE;
  if (on_any_rank(start_gpu ? !find_gpu() : loaded_gpus().empty())) return status_without_gpu();
  auto& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  auto* results = new MergedResults;
  listeners.Append(results);
  const bool failed_here = RUN_ALL_TESTS() != 0;
  return on_any_rank(failed_here) ? EXIT_FAILURE : results->exit_status();
}

}  // namespace
}  // namespace suite

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (testing::GTEST_FLAG(list_tests)) return RUN_ALL_TESTS();
  // An exception leaves the ranks out of step, so it must end the job.
  testing::GTEST_FLAG(catch_exceptions) = false;
  const auto given = [&](const std::string& option) {
    return std::count(argv, argv + argc, option) > 0;
  };

  int provided = 0;
  if (given("--threads")) {
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  } else {
    MPI_Init(&argc, &argv);
  }
  static char line[BUFSIZ];
  std::setvbuf(stdout, line, _IOLBF, sizeof line);
  // A failed wait reports through one of these, depending on the MPI's version.
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);

  const int status = suite::run_tests(!given("--no-gpu-yet"));
  MPI_Finalize();
  return status;
}
