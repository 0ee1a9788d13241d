#include "tools/bench/sweep.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "tools/bench/verify.hpp"
#include "tools/narrow.hpp"

namespace gpuio::bench {
namespace {

using tools::narrow;

constexpr std::size_t kDouble = sizeof(double);
constexpr std::size_t kRow = 512;

enum class How { kBlocking, kNonblocking, kSplit, kShared, kAtomic, kReopening };

struct Kind {
  const char* name;
  const char* summary;
  How how;
  bool collective;
  std::size_t block = 0;  // If the ranks' blocks take turns in the file.
  bool strided = false;   // In memory.
};

constexpr std::array kKinds{
    Kind{"independent", "write_at and read_at", How::kBlocking, false},
    Kind{"strided", "the same, of every second 512 bytes of memory", How::kBlocking, false, 0,
         true},
    Kind{"collective", "write_at_all, a piece for each rank", How::kBlocking, true},
    Kind{"interleaved", "the same, in 512-byte blocks in turn", How::kBlocking, true, kRow},
    Kind{"nonblocking", "iwrite_at and a wait", How::kNonblocking, false},
    Kind{"nonblocking-all", "iwrite_at_all and a wait", How::kNonblocking, true},
    Kind{"split", "write_at_all_begin and its end", How::kSplit, true},
    Kind{"ordered", "write_ordered", How::kShared, true},
    Kind{"shared", "write_shared", How::kShared, false},
    Kind{"atomic", "write_at in atomic mode", How::kAtomic, false},
    Kind{"open", "an open, a collective call and a close", How::kReopening, true},
    Kind{"holes", "write_at, in 512-byte blocks in turn", How::kBlocking, false, kRow},
    Kind{"tiny-holes", "the same in 8-byte blocks", How::kBlocking, false, kDouble},
};

constexpr std::array<std::pair<const char*, std::size_t>, 4> kSizes{
    {{"4k", 4 << 10}, {"64k", 64 << 10}, {"1m", 1 << 20}, {"16m", 16 << 20}}};

std::string name_of(const Kind& kind, const char* size, bool on_device) {
  return std::string(on_device ? "sweep-" : "sweep-host-") + kind.name + '-' + size;
}

Job job_of(const Kind& kind, std::size_t size, double scale) {
  constexpr std::size_t kInAll = 8 << 20;
  const double wanted_rows = static_cast<double>(size) * scale / kRow;
  const auto rows = std::max<std::size_t>(1, std::llround(wanted_rows));
  Job job = doubles(rows * kRow / kDouble);
  job.calls = std::clamp<std::size_t>(kInAll / size, 1, kind.how == How::kReopening ? 32 : 256);
  // A call cannot shrink below one row, so there are fewer of them.
  if (wanted_rows < 1)
    job.calls =
        std::max<std::size_t>(2, std::llround(static_cast<double>(job.calls) * wanted_rows));
  job.description = std::to_string(job.calls) + " calls of " + std::to_string(job.bytes) + " bytes";
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (kind.strided) {
    MPI_Type_vector(narrow<int>(rows), kRow / kDouble, 2 * kRow / kDouble, MPI_DOUBLE, &type);
    job.derived_type = std::make_unique<Datatype>(type);
    job.count = 1;
    job.extent = (2 * rows - 1) * kRow;
    job.pieces.clear();
    for (std::size_t row = 0; row < rows; ++row) job.pieces.push_back({2 * row * kRow, kRow});
  }
  if (kind.how == How::kShared) job.view = View{job.bytes, 0, nullptr};
  if (kind.block == 0) return job;
  MPI_Type_contiguous(narrow<int>(kind.block / kDouble), MPI_DOUBLE, &type);
  const Datatype block(type);
  MPI_Type_create_resized(block.get(), 0, narrow<MPI_Aint>(kind.block * world_size()), &type);
  job.view = View{kind.block, kind.block * world_rank(), std::make_unique<Datatype>(type)};
  return job;
}

// gpuio, against the MPI's own call: on the same host buffer, or after a copy to a pinned one.
class Cell final : public Experiment {
 public:
  Cell(const Stage& stage, const Kind& kind, std::size_t size, bool on_device)
      : stage_(stage),
        kind_(kind),
        job_(job_of(kind, size, stage.scale)),
        scratch_(std::filesystem::path(stage.path).parent_path(), job_.file_bytes() * world_size()),
        buffer_(on_device ? &stage.gpu : nullptr, job_.buffer_bytes()),
        pinned_(on_device ? stage.gpu.allocate_pinned(job_.extent) : nullptr) {
    for (std::size_t method = 0; method < files_.size() && kind.how != How::kReopening; ++method)
      open(method);
  }

  std::string description() const override { return job_.description; }
  std::size_t bytes() const override { return job_.file_bytes(); }
  std::vector<std::string> methods() const override {
    return {"gpuio", pinned_ ? "pinned" : "host"};
  }

  std::optional<double> run(std::size_t method, Direction direction) override {
    if (kind_.how == How::kShared) files_.at(method).value().rewind_shared();
    const double start = now();
    for (std::size_t call = 0; call < job_.calls; ++call) {
      // Otherwise the order of the ranks' bytes could not be checked.
      const bool in_turn = verifying_ && kind_.how == How::kShared && !kind_.collective;
      for (int turn = 0; in_turn && turn < world_rank(); ++turn) MPI_Barrier(MPI_COMM_WORLD);
      copy_and_call(method, direction, call);
      for (int turn = world_rank(); in_turn && turn < world_size(); ++turn)
        MPI_Barrier(MPI_COMM_WORLD);
    }
    stage_.gpu.synchronize();
    return now() - start;
  }

  std::size_t verify(Direction direction, const std::function<void()>& run) override {
    verifying_ = true;
    const std::size_t compared = bench::verify(job_, direction, buffer_, scratch_, run);
    verifying_ = false;
    return compared;
  }

 private:
  void open(std::size_t method) {
    File& file = files_.at(method).emplace(method == 0 ? Route::kOrdinary : Route::kMpiOwn,
                                           scratch_.path(), stage_.hints);
    if (kind_.block > 0) job_.set_view(file);
    if (kind_.how == How::kAtomic) file.set_atomic();
    file.set_collective(kind_.collective);
  }

  void copy_and_call(std::size_t method, Direction direction, std::size_t call) {
    std::byte* data = buffer_.data() + call * job_.extent;
    const bool by_hand = method > 0 && pinned_;
    const bool reads = direction == Direction::kRead;
    // A read must fetch the gaps first, or copying back would overwrite them.
    if (by_hand && (!reads || kind_.strided))
      stage_.gpu.copy(tools::Copy::kToHost, pinned_.get(), data, job_.extent);
    if (kind_.how == How::kReopening) open(method);
    transfer(files_.at(method).value(), direction, by_hand ? pinned_.get() : data,
             job_.view ? call * job_.bytes / kDouble : job_.region_start() + call * job_.bytes);
    if (kind_.how == How::kReopening) files_.at(method).reset();
    if (by_hand && reads) stage_.gpu.copy(tools::Copy::kToDevice, pinned_.get(), data, job_.extent);
  }

  void transfer(File& file, Direction direction, std::byte* data, std::size_t offset) const {
    switch (kind_.how) {
      case How::kNonblocking:
        return wait_for(file.start(direction, offset, data, job_.count, job_.type()));
      case How::kSplit:
        file.begin(direction, offset, data, job_.count, job_.type());
        return file.end(direction, data);
      case How::kShared:
        return file.transfer_shared(direction, data, job_.count, job_.type());
      default:
        return file.transfer(direction, offset, data, job_.count, job_.type());
    }
  }

  Stage stage_;
  const Kind& kind_;
  Job job_;
  ScratchFile scratch_;
  Buffer buffer_;
  tools::Memory pinned_;
  std::array<std::optional<File>, 2> files_;
  bool verifying_ = false;
};

std::unique_ptr<Experiment> cell(const Experiment::Stage& stage) {
  for (const Kind& kind : kKinds) {
    for (const auto& [label, size] : kSizes) {
      for (const bool on_device : {true, false}) {
        if (name_of(kind, label, on_device) == stage.workload)
          return std::make_unique<Cell>(stage, kind, size, on_device);
      }
    }
  }
  throw std::logic_error("the sweep has no " + stage.workload);
}

void print_row(const std::vector<Result>& results, const Kind& kind, bool on_device) {
  std::string row;
  bool any = false;
  for (const Direction direction : {Direction::kWrite, Direction::kRead}) {
    row += "  ";
    for (const auto& size : kSizes) {
      const auto found = std::find_if(results.begin(), results.end(), [&](const Result& result) {
        return result.workload == name_of(kind, size.first, on_device) &&
               result.direction == direction;
      });
      std::array<char, 32> text{"      -"};
      if (found != results.end())
        std::snprintf(text.data(), text.size(), "%7.2f",
                      found->gpuio_speedup(found->measurements.back()));
      any = any || found != results.end();
      row += text.data();
    }
  }
  if (any) std::printf("  %-16s%s\n", kind.name, row.c_str());
}

}  // namespace

const std::vector<SweepRow>& sweep_rows() {
  static const std::vector<SweepRow> table = [] {
    std::vector<SweepRow> rows{{"all", "every kind below", {}}};
    for (const Kind& kind : kKinds) {
      SweepRow& row = rows.emplace_back(SweepRow{kind.name, kind.summary, {}});
      for (const bool on_device : {true, false}) {
        for (const auto& size : kSizes) {
          row.workloads.push_back({name_of(kind, size.first, on_device), "", nullptr, 1, cell});
          rows.front().workloads.push_back(row.workloads.back());
        }
      }
    }
    return rows;
  }();
  return table;
}

void print_sweep(const std::vector<Result>& results) {
  for (const bool on_device : {true, false}) {
    std::printf(
        "\ngpuio's speed on %s\n%18s",
        on_device ? "device memory, over a pinned copy by hand" : "host memory, over the MPI's own",
        "");
    for (const char* direction : {"w", "r"}) {
      std::printf("  ");
      for (const auto& size : kSizes) std::printf("%3s %3s", direction, size.first);
    }
    std::putchar('\n');
    for (const Kind& kind : kKinds) print_row(results, kind, on_device);
  }
}

}  // namespace gpuio::bench
