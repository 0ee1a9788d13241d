// differential.sh runs a test twice. Without gpuio it uses host memory, and records what it sees in
// the folder TEST_RECORD. With gpuio it uses device memory, and must see the same.
// TEST_SEED is the first seed, and TEST_CASES their number.
#ifndef GPUIO_TEST_WRAPPER_DIFFERENTIAL_H_
#define GPUIO_TEST_WRAPPER_DIFFERENTIAL_H_

#include <cstdlib>
#include <iostream>
#include <sstream>

#include "formats/wrapper/checks.h"
#include "mpi/model/dice.h"

namespace suite {

template <class Lengths>
size_t product(const Lengths& lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), size_t{1}, std::multiplies<>());
}

class Trial {
 public:
  Trial(int seed, std::fstream& record)
      : seed(seed), shared(seed), own(seed * 64 + rank() + 1000003), record_(record) {}

  // Mostly the device's, but mixed if that is allowed.
  Memory memory(bool mixed = true) {
    const bool host = own.one_in(5) && mixed;
    return on_device && !host ? Memory::kDevice : Memory::kHost;
  }

  Bytes bytes(size_t size) { return noise(size, own.between(0, 1 << 30)); }

  // Most fit in a short. Now and then a few are out of range for a narrower type.
  template <class T>
  Bytes numbers(size_t count, bool in_range = false) {
    std::vector<T> values(count);
    for (T& value : values) value = static_cast<T>(own.between(-90000, 90000) / 7.0);
    for (int i = count > 0 && own.one_in(3) && !in_range ? 3 : 0; i > 0; --i) {
      T& value = values[own.between(0, static_cast<int>(count) - 1)];
      value =
          own.pick<T>({std::numeric_limits<T>::max(), std::numeric_limits<T>::lowest(),
                       std::numeric_limits<T>::infinity(), std::numeric_limits<T>::quiet_NaN()});
      if constexpr (std::is_same_v<T, double>) {
        if (own.one_in(4)) value = std::nextafter(double{FLT_MAX}, DBL_MAX);
      }
    }
    const auto* first = reinterpret_cast<const unsigned char*>(values.data());
    return {first, first + count * sizeof(T)};
  }

  // For a test's sizes of short, int or float, and double.
  Bytes numbers(size_t count, size_t width, bool real, bool in_range = false) {
    if (real)
      return width == 8 ? numbers<double>(count, in_range) : numbers<float>(count, in_range);
    return width == 4 ? numbers<int>(count, in_range) : numbers<short>(count, in_range);
  }

  // For what the program does. It is printed with a difference, or at once with TEST_VERBOSE.
  std::ostream& say() { return std::getenv("TEST_VERBOSE") != nullptr ? std::cerr : story_; }

  void note(const char* what, const Bytes& seen) {
    auto size = static_cast<std::streamsize>(seen.size());
    if (!on_device) {
      record_.write(reinterpret_cast<const char*>(&size), sizeof size);
      EXPECT_TRUE(record_.write(reinterpret_cast<const char*>(seen.data()), size));
      return;
    }
    EXPECT_TRUE(record_.read(reinterpret_cast<char*>(&size), sizeof size));
    Bytes from_host(size);
    EXPECT_TRUE(record_.read(reinterpret_cast<char*>(from_host.data()), size));
    EXPECT_BYTES(seen, from_host) << what << ", after:\n" << story_.str();
  }

  void note(int status) {
    const std::string text = std::to_string(status);
    note(("status " + text).c_str(), Bytes(text.begin(), text.end()));
  }

  static inline const bool on_device = dlsym(RTLD_DEFAULT, "gpuio_order_after") != nullptr;
  const int seed;
  Dice shared;  // The same on all ranks.
  Dice own;

 private:
  std::fstream& record_;
  std::ostringstream story_;
};

inline void for_each_seed(const std::function<void(Trial&)>& program) {
  const auto setting = [](const char* name, int otherwise) {
    const char* text = std::getenv(name);
    return text != nullptr ? std::atoi(text) : otherwise;
  };
  const char* folder = std::getenv("TEST_RECORD");
  SKIP_IF(folder == nullptr, "needs test/formats/wrapper/differential.sh");
  std::fstream record(std::string(folder) + '/' + std::to_string(rank()),
                      std::ios::binary | (Trial::on_device ? std::ios::in : std::ios::out));
  const int first = setting("TEST_SEED", 1);
  const int end = first + setting("TEST_CASES", 100);
  for (int seed = first; seed < end && !on_any_rank(testing::Test::HasFailure()); ++seed) {
    SCOPED_TRACE("TEST_SEED=" + std::to_string(seed));
    Trial trial(seed, record);
    trial.say() << "TEST_SEED=" + std::to_string(seed) + '\n';
    program(trial);
  }
}

// The arguments of a call of netCDF or PnetCDF.
template <class Size, class Step>
struct RandomSlab {
  enum Form { kVara, kVars, kVarm };

  // Within these lengths, with the last dimension moved by `shift`.
  RandomSlab(Dice& dice, Form form, const std::vector<Size>& lengths, Size shift) {
    for (const Size length : lengths) {
      const int size = static_cast<int>(length);
      const int first = dice.one_in(2) ? 0 : dice.between(0, size / 2);
      const int step = form == kVara || dice.one_in(2) ? 1 : dice.between(2, 3);
      const int most = (size - first + step - 1) / step;
      start.push_back(first);
      stride.push_back(step);
      count.push_back(most > 0 && dice.one_in(3) ? dice.between(1, most) : most);
    }
    start.back() += shift;
    // The axes are in memory in any order, perhaps with gaps.
    std::vector<size_t> order(lengths.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (form == kVarm) dice.shuffle(order);
    imap.resize(order.size());
    for (const size_t d : order) {
      if (form == kVarm && dice.one_in(4)) ++reach;
      imap[d] = static_cast<Step>(reach);
      reach *= std::max<size_t>(count[d], 1);
    }
  }

  std::vector<Size> start, count;
  std::vector<Step> stride, imap;
  size_t reach = 1;  // The elements of a buffer that holds it.
};

}  // namespace suite

#endif  // GPUIO_TEST_WRAPPER_DIFFERENTIAL_H_
