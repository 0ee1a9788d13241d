// A preload that commits the bug named by TEST_BUG, to show that no option has silenced a
// sanitizer.
#include <climits>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace {

volatile int number = INT_MAX;
int* volatile block = nullptr;

__attribute__((constructor)) void commit_bug() {
  const char* variable = std::getenv("TEST_BUG");
  const std::string_view bug = variable != nullptr ? variable : "";
  if (bug == "overrun") {
    block = new int[1];
    block[1] = 0;
  } else if (bug == "leak") {
    for (int i = 0; i < 100; ++i) block = new int;
  } else if (bug == "overflow") {
    number = number + 1;
  } else if (bug == "race") {
    std::thread other([] { number = 1; });
    number = 2;
    other.join();
  }
}

}  // namespace
