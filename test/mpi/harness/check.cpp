// Runs a Scenario and compares what happened with what the model says.
#include <algorithm>
#include <array>

#include "mpi/harness/expect.h"
#include "mpi/harness/scenario.h"
#include "mpi/harness/software_driver.h"

namespace suite {
namespace {

// A part's buffer before the call.
struct Image {
  Image(const Part& part, int owner) : elements(part.type.repeated(part.count)) {
    const Piece reach = hull(elements);
    origin = part.margin - reach.offset;
    bytes = noise(std::max<int64_t>(1, reach.bytes + 2 * int64_t{part.margin}), 1 + owner);
  }

  Pieces elements;
  int64_t origin;  // Of the pointer passed, which may lie outside the allocation.
  Bytes bytes;
};

class Run {
 public:
  explicit Run(const Scenario& scenario)
      : scenario_(scenario),
        call_(scenario.call),
        part_(scenario.parts.at(rank())),
        image_(part_, rank()),
        old_file_(
            noise(scenario.file_size ? *scenario.file_size : scenario.end_of_parts() + 24, 0)),
        scratch_(old_file_),
        buffer_(part_.null_buffer ? nullptr : buffer_holding(image_.bytes, part_.memory)) {}

  SoftgpuCounters check() {
    File file(scratch_, scenario_.hints);
    const View& view = part_.view;
    SUITE_MPI(MPI_File_set_view(file, view.displacement, view.etype.handle(),
                                view.filetype.handle(),
                                scenario_.external32 ? "external32" : "native", MPI_INFO_NULL));
    check_view(file);
    if (scenario_.atomic) SUITE_MPI(MPI_File_set_atomicity(file, 1));
    seek_for(call_, file, call_.shared() ? scenario_.parts.front().offset : part_.offset);
    const Bytes arriving = call_.writes ? Bytes() : data_in_file();

    const WriteWatch watch(cpu_can_write() ? nullptr : buffer_.get());
    const DriverMeter meter;
    const Outcome outcome = call_in_turn(file);
    const SoftgpuCounters counters = meter.read();
    if (const auto written = watch.written_bytes()) {
      EXPECT_EQ(*written, arriving.size()) << "device bytes written, even with their old values";
    }

    check_outcome(outcome, call_.writes ? part_.bytes() : static_cast<int64_t>(arriving.size()));
    if (buffer_) check_buffer(arriving);
    check_pointers(file);
    file.close();
    if (rank() == 0) check_file();
    return counters;
  }

 private:
  bool cpu_can_write() const {
    return is_host(part_.memory) || part_.memory == Memory::kManaged ||
           std::getenv("SOFTGPU_HIP_INTEGRATED") != nullptr;
  }

  Bytes converted(const Bytes& data, const Image& image) const {
    return scenario_.external32 ? swap_byte_order(data, image.elements) : data;
  }

  Bytes data_in_file() const {
    const auto end = static_cast<int64_t>(old_file_.size());
    return converted(gather(old_file_, 0, before_end(part_.in_file(), end)), image_);
  }

  // Independent shared-pointer calls would otherwise land in any order.
  Outcome call_in_turn(MPI_File file) {
    if (!call_.shared() || call_.collective) return call(file);
    Outcome outcome;
    for (int turn = 0; turn < ranks(); ++turn) {
      barrier();
      if (turn == rank()) outcome = call(file);
    }
    return outcome;
  }

  Outcome call(MPI_File file) {
    const int64_t address =
        buffer_ ? reinterpret_cast<int64_t>(buffer_->data()) + image_.origin : 0;
    Arguments arguments{file, part_.offset, reinterpret_cast<void*>(address), part_.count,
                        part_.type.handle()};
    std::optional<Type> temporary;
    if (part_.from_bottom) {
      temporary = make.hindexed({part_.count}, {address}, part_.type);
      arguments = {file, part_.offset, MPI_BOTTOM, 1, temporary->handle()};
    } else if (part_.frees_type_early) {
      temporary = make.dup(part_.type);
      arguments.type = temporary->handle();
    }
    Transfer transfer(call_, arguments, scenario_.with_status);
    if (part_.frees_type_early) {
      temporary.reset();
      temporary = make.vector(3, 1, 5, MPI_SHORT);  // Likely to get the freed handle.
    }
    return transfer.finish();
  }

  void check_view(MPI_File file) const {
    MPI_Offset displacement = -1;
    std::array<MPI_Datatype, 2> types{};
    std::array<char, MPI_MAX_DATAREP_STRING + 1> datarep{};
    SUITE_MPI(MPI_File_get_view(file, &displacement, &types[0], &types[1], datarep.data()));
    EXPECT_EQ(displacement, part_.view.displacement);
    const auto first_byte = [](MPI_Datatype type) {
      MPI_Count first = 0;
      MPI_Count reach = 0;
      MPI_Type_get_true_extent_x(type, &first, &reach);
      return first;
    };
    if (part_.view.filetype.size() > 0) {
      EXPECT_EQ(first_byte(types[1]), first_byte(part_.view.filetype.handle()));
    }
    if (types[0] != part_.view.etype.handle()) MPI_Type_free(&types[0]);
    if (types[1] != part_.view.filetype.handle()) MPI_Type_free(&types[1]);
  }

  void check_outcome(const Outcome& outcome, int64_t bytes) const {
    EXPECT_MPI_SUCCESS(outcome.error);
    const bool on_device = buffer_ && !is_host(part_.memory);
    // Stock MPI leaves the status of some empty host calls unset.
    if (!scenario_.with_status || (!on_device && part_.bytes() == 0)) return;
    EXPECT_EQ(outcome.bytes(), bytes);
    if (on_device && call_.completion == Completion::kBlocking) {
      EXPECT_EQ(outcome.status.MPI_ERROR, MPI_SUCCESS);
    }
  }

  void check_buffer(const Bytes& arriving) const {
    Bytes expected = image_.bytes;
    scatter(arriving, expected, image_.origin, image_.elements);
    Bytes buffer = contents(*buffer_);
    buffer.resize(expected.size());
    EXPECT_BYTES(buffer, expected);
  }

  void check_pointers(const File& file) const {
    barrier();
    const Part& last = scenario_.parts.back();
    if (call_.shared()) {
      EXPECT_EQ(file.shared_position(), last.offset + last.etypes());
    }
    // An empty view has no position to report.
    if (part_.view.filetype.size() == 0) return;
    const bool moves = call_.position == Position::kIndividual;
    EXPECT_EQ(file.position(), moves ? part_.offset + part_.etypes() : 0);
  }

  void check_file() const {
    const Bytes file = scratch_.contents();
    Bytes expected = old_file_;
    if (call_.writes) {
      // Holes beyond the old end are undefined.
      if (file.size() > expected.size()) {
        expected.insert(expected.end(), file.begin() + static_cast<ptrdiff_t>(expected.size()),
                        file.end());
      }
      expected.resize(std::max<size_t>(old_file_.size(), scenario_.end_of_parts()));
      for (int owner = 0; owner < ranks(); ++owner) {
        const Part& part = scenario_.parts[owner];
        const Image image(part, owner);
        scatter(converted(gather(image.bytes, image.origin, image.elements), image), expected, 0,
                part.in_file());
      }
    }
    EXPECT_BYTES(file, expected);
  }

  const Scenario& scenario_;
  const Call& call_;
  const Part& part_;
  Image image_;
  Bytes old_file_;
  Scratch scratch_;
  std::unique_ptr<Buffer> buffer_;
};

}  // namespace

SoftgpuCounters check(const Scenario& scenario) {
  SCOPED_TRACE(scenario.text());
  return Run(scenario).check();
}

}  // namespace suite
