#include "mpi/harness/summary.h"

#include "mpi/harness/expect.h"

namespace suite {

Summary::Summary(const std::function<void()>& closes, MPI_Comm comm) {
  testing::internal::CaptureStderr();
  closes();
  text_ = testing::internal::GetCapturedStderr();
  int size = static_cast<int>(text_.size());
  SUITE_MPI(MPI_Bcast(&size, 1, MPI_INT, 0, comm));
  text_.resize(size);
  SUITE_MPI(MPI_Bcast(text_.data(), size, MPI_CHAR, 0, comm));
}

int64_t Summary::number(const std::string& object, const std::string& key) const {
  const std::string name = '"' + key + "\":";
  const size_t at = text_.find(name, text_.find('"' + object + "\":"));
  if (at != std::string::npos) return std::stoll(text_.substr(at + name.size()));
  ADD_FAILURE() << "no " << key << " of " << object << " in: " << text_;
  return -1;
}

}  // namespace suite
