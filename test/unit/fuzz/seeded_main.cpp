// Runs a fuzzer without libFuzzer: on TEST_CASES random inputs, of which the first is TEST_SEED.
#include <unistd.h>

#include <csignal>
#include <random>
#include <string>
#include <vector>

#include "unit/fuzz/input.hpp"

namespace {

std::string how_to_repeat;

void say_how_to_repeat(int signal) {
  [[maybe_unused]] const auto written =
      write(STDOUT_FILENO, how_to_repeat.data(), how_to_repeat.size());
  std::signal(signal, SIG_DFL);
}

unsigned long setting(const char* name, unsigned long otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoul(text) : otherwise;
}

}  // namespace

int main() {
  const unsigned long first = setting("TEST_SEED", 1);
  const unsigned long cases = setting("TEST_CASES", 1000);
  std::signal(SIGABRT, say_how_to_repeat);
  for (unsigned long seed = first; seed < first + cases; ++seed) {
    how_to_repeat = "Repeat with TEST_SEED=" + std::to_string(seed) + " TEST_CASES=1\n";
    std::mt19937 random(seed);
    std::vector<std::uint8_t> bytes(random() % 400);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
  std::printf("%lu inputs passed\n", cases);
  return cases > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
