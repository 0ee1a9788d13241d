#include "frontend/hdf5/compress/serve.hpp"

#include "frontend/hdf5/compress/collective.hpp"
#include "frontend/hdf5/compress/plan.hpp"

namespace gpuio::hdf5 {
namespace {

// One access to a compressed dataset. Each way returns why it has left that to HDF5, or null.
class Attempt {
 public:
  Attempt(const CompressedDataset& dataset, const Accesses& accesses, Outcome& outcome)
      : dataset_(dataset), access_(accesses.at(0)), list_(accesses.list), outcome_(outcome) {
    request_.writes = accesses.direction == GPUIO_WRITE;
  }

  const char* alone() {
    DirectChunks chunks(dataset_, outcome_);
    const char* why = plan(false, chunks, [] { return nullptr; });
    if (why == nullptr) run(chunks);
    return why;
  }

  const char* together() {
    const wrapper::LibraryFile& file = dataset_.file->site;
    const auto agree = [&](const char* own) {
      const bool any = file.agree({own != nullptr ? 1 : 0}, {})[0] != 0;
      return own != nullptr ? own : any ? "another rank's part is left to HDF5" : nullptr;
    };
    CollectiveWrite chunks(dataset_, outcome_);
    const char* why = agree(
        plan(true, chunks, [&] { return request_.writes ? chunks.prepare(request_) : nullptr; }));
    if (why == nullptr && request_.writes)
      why = agree(unless_wrong([&] { return chunks.survey(); }));
    if (why != nullptr) return why;
    std::optional<wrapper::Failure> failure;
    attempt(failure, [&] { run(chunks); });
    if (request_.writes) chunks.finish(failure);
    file.agree({}, failure);
    return nullptr;
  }

 private:
  // What is wrong with a call is for HDF5 and the usual staging to report.
  template <class Step>
  static const char* unless_wrong(Step step) {
    const char* why = "the call cannot be planned";
    std::optional<wrapper::Failure> ignored;
    attempt(ignored, [&] { why = step(); });
    return why;
  }

  // With collective metadata, HDF5 1.14 opens the chunks' index on all ranks together at the start
  // of a read, even an independent one. Peers that leave their part to HDF5 are waiting there.
  void read_nothing() const {
    const Library& h5 = dataset_.h5;
    const Id type(h5, h5.H5Dget_type(dataset_.id), "the dataset's type");
    const Id space(h5, h5.H5Dget_space(dataset_.id), "its dataspace");
    checked(h5.H5Sselect_none(space), "an empty selection");
    int64_t unused = 0;
    checked(h5.H5Dread(dataset_.id, type, space, space, H5P_DEFAULT, &unused), "the chunks' index");
  }

  const char* plan(bool collective, DirectChunks& chunks, FunctionRef<const char*()> prepare) {
    return unless_wrong([&] {
      if (dataset_.parallel) read_nothing();
      const char* why = gpuio_core_compress_why_not(
          dataset_.served, dataset_.pipeline.compressor()->kind, collective ? 1 : 0);
      if (why == nullptr && request_.writes && !dataset_.writable) why = "the file is read-only";
      if (why == nullptr && dataset_.file->atomic()) why = "the file is in atomic mode";
      if (why == nullptr) why = plan_request(dataset_, access_, list_, collective, request_);
      if (why == nullptr) why = chunks.why_not(request_);
      return why != nullptr ? why : prepare();
    });
  }

  void run(compress::ChunkStore& store) {
    gpuio_reason reason{};
    wrapper::check(gpuio_core_compress(dataset_.served, &request_, &store, &reason),
                   wrapper::kInvalid, reason);
  }

  const CompressedDataset& dataset_;
  Access access_;
  hid_t list_;
  Outcome& outcome_;
  compress::Request request_;
};

// A thread-safe HDF5 holds its lock during a callback. That keeps other threads' calls out from
// between ours, as they are kept out of an H5Dwrite.
void as_one_call(const CompressedDataset& dataset, Outcome& outcome, FunctionRef<void()> body) {
  const Library& h5 = dataset.h5;
  const hsize_t one = 1;
  const Id space(h5, h5.H5Screate_simple(1, &one, nullptr), "a dataspace");
  const Id type(h5, h5.H5Dget_type(dataset.id), "the dataset's type");
  auto safely = [&] { outcome.attempt(body); };
  const H5D_operator_t visit = [](void* element, hid_t, unsigned, const hsize_t*, void*) {
    (*static_cast<decltype(safely)*>(element))();
    return 0;
  };
  checked(h5.H5Diterate(&safely, type, space, visit, nullptr), "a callback");
}

bool is_collective(const Library& h5, hid_t list) {
  H5FD_mpio_xfer_t mode{};
  return list != H5P_DEFAULT && h5.H5Pget_dxpl_mpio != nullptr && h5.refusal().empty() &&
         h5.H5Pget_dxpl_mpio(list, &mode) >= 0 && mode == H5FD_MPIO_COLLECTIVE;
}

// What needs no plan, and so costs a small call nothing. In a collective it is every rank's answer.
const char* why_not_at_all(const CompressedDataset& dataset, const Accesses& accesses,
                           bool collective) {
  if (dataset.why_not != nullptr) return dataset.why_not;
  if (accesses.batch) return "a _multi call is collective, or has datasets that are not compressed";
  if (collective != dataset.parallel && (collective || accesses.direction == GPUIO_WRITE))
    return "a write to a parallel file is independent, or a call on a serial one is collective";
  const Library& h5 = dataset.h5;
  const hid_t space = accesses.at(0).file_space;
  const size_t chunk = dataset.chunk_elements();
  const bool small = !collective && chunk * dataset.width <= dataset.cache_bytes &&
                     space != H5S_ALL && h5.H5Iget_type(space) == H5I_DATASPACE &&
                     static_cast<size_t>(h5.H5Sget_select_npoints(space)) <= chunk / 4;
  return small ? kForTheCache : nullptr;
}

herr_t leave_to_library(Call call, const Accesses& accesses, const CompressedDataset& dataset,
                        const char* why, FunctionRef<herr_t()> as_given) {
  herr_t result = 0;
  gpuio_core_compress_declined(dataset.served, why,
                               [&] { result = access_datasets(call, accesses, as_given); });
  for (size_t i = 0; i < accesses.count; ++i)
    note_library_call(call.h5, accesses.at(i).dataset, accesses.direction);
  return result;
}

// HDF5 itself takes filtered datasets one at a time.
herr_t one_by_one(Call call, const Accesses& accesses) {
  for (size_t i = 0; i < accesses.count; ++i) {
    const Access access = accesses.at(i);
    const auto only = [&](size_t /*i*/) { return access; };
    const auto real = [&](auto function) {
      return function(access.dataset, access.type, access.memory_space, access.file_space,
                      accesses.list, const_cast<void*>(access.buffer));
    };
    const herr_t result =
        access_compressed(call, {accesses.direction, accesses.list, false, 1, only}, [&] {
          return accesses.direction == GPUIO_WRITE ? real(call.h5.H5Dwrite) : real(call.h5.H5Dread);
        });
    if (result < 0) return result;
  }
  return 0;
}

}  // namespace

herr_t access_compressed(Call call, const Accesses& accesses, FunctionRef<herr_t()> as_given) {
  const Library& h5 = call.h5;
  const bool collective = is_collective(h5, accesses.list);
  std::shared_ptr<const CompressedDataset> dataset;
  size_t compressed = 0;
  for (size_t i = 0; i < accesses.count; ++i) {
    auto found = find_compressed(h5, accesses.at(i).dataset, collective && !accesses.batch);
    if (!found) continue;
    dataset = std::move(found);
    ++compressed;
  }
  if (!dataset) return access_datasets(call, accesses, as_given);
  if (accesses.batch && !collective && compressed == accesses.count)
    return one_by_one(call, accesses);

  const char* why = why_not_at_all(*dataset, accesses, collective);
  const herr_t result = why != nullptr ? 0 : guarded(call, [&](Outcome& outcome) {
    Attempt attempt(*dataset, accesses, outcome);
    as_one_call(*dataset, outcome,
                [&] { why = collective ? attempt.together() : attempt.alone(); });
  });
  if (why == nullptr || result < 0) return result;
  return leave_to_library(call, accesses, *dataset, why, as_given);
}

}  // namespace gpuio::hdf5
