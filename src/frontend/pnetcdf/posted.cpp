#include "frontend/pnetcdf/posted.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "frontend/common/host_copy.hpp"
#include "support/must_allocate.hpp"

namespace gpuio::pnetcdf {
namespace {

constexpr size_t kBlock = size_t{8} << 20;
constexpr size_t kLargestInBlock = kBlock / 32;

// From the core's pool, whose pages an earlier batch has touched.
std::shared_ptr<std::byte> take_block() {
  gpuio_window* window = nullptr;
  void* data = nullptr;
  gpuio_reason reason;
  wrapper::check(gpuio_core_window_take(nullptr, kBlock, &window, &data, &reason), NC_ENOMEM,
                 reason);
  return {static_cast<std::byte*>(data), [window](void*) { gpuio_core_window_give_back(window); }};
}

int count_pending(int ncid) {
  int count = 0;
  GPUIO_REAL(ncmpi_inq_nreqs)(ncid, &count);
  return count;
}

int post_staged(const Call& call, const Transfer& transfer, std::byte* host, MPI_Datatype type) {
  const auto post = [&](auto get, auto put, auto buffered, auto... where) {
    const auto with = [&](auto real) {
      return real(call.ncid, transfer.varid, where..., host, transfer.selection.elements, type,
                  call.request);
    };
    return call.reads() ? with(get) : with(call.verb == Verb::iput ? put : buffered);
  };
  const Region& region = transfer.region;
  const auto& slab = transfer.selection.slab;
  return slab ? post(GPUIO_REAL(ncmpi_iget_vars), GPUIO_REAL(ncmpi_iput_vars),
                     GPUIO_REAL(ncmpi_bput_vars), slab->start.data(), slab->count.data(),
                     slab->stride.data())
              : post(GPUIO_REAL(ncmpi_iget_varn), GPUIO_REAL(ncmpi_iput_varn),
                     GPUIO_REAL(ncmpi_bput_varn), region.num, region.starts, region.counts);
}

}  // namespace

// A read's is zeroed, since what lies past the end of the file is not read.
PostedRequests::Host PostedRequests::allocate(Verb verb, size_t count, size_t width) {
  const size_t size = count * width;
  if (size > kLargestInBlock || verb == Verb::bput) {
    void* memory = verb == Verb::iget ? std::calloc(count, width) : std::malloc(size);
    if (memory == nullptr) throw std::bad_alloc();
    return {static_cast<std::byte*>(memory), std::free};
  }
  Host block = block_.lock();
  used_ += -used_ % width;
  if (!block || used_ + size > kBlock) {
    block_ = block = take_block();
    used_ = 0;
  }
  std::byte* data = block.get() + std::exchange(used_, used_ + size);
  if (verb == Verb::iget) std::memset(data, 0, size);
  return {block, data};
}

// PnetCDF swaps floats where they are, so narrowed doubles wait in no other copy.
PostedRequests::Request PostedRequests::stage(const wrapper::LibraryFile& site, Verb verb,
                                              Transfer& transfer) {
  Request request{{}, {}, transfer.elements, static_cast<size_t>(transfer.selection.elements)};
  wrapper::Elements& elements = request.elements;
  const auto fill = [&] {
    request.host = allocate(verb, request.count, elements.encoded_width());
    return (verb == Verb::iget && !elements.read_may_skip) ||
           copy_to_host(site, {&*transfer.memory, &elements, request.count, request.host.get()},
                        NC_EWRITE);
  };
  if (!fill()) {
    elements.conversion = wrapper::Conversion::none;
    fill();
  }
  if (verb == Verb::iget) request.target = std::move(transfer.memory);
  return request;
}

int PostedRequests::post(const wrapper::LibraryFile& site, Call call, const Access& access,
                         AsGiven as_given) {
  // The caller may leave it out, and wait for NC_REQ_ALL.
  int unnamed = NC_REQ_NULL;
  if (call.request == nullptr) call.request = &unnamed;
  *call.request = NC_REQ_NULL;
  wrapper::Indices indices;
  auto selection = on_device(access, indices) ? select(call, access) : std::nullopt;
  if (!selection || selection->elements == 0) return as_given();
  Transfer transfer(access, std::move(*selection));
  // The entry is made first: PnetCDF must not be left with a request whose memory is gone.
  std::map<int, Request> made;
  auto node = made.extract(made.emplace(0, stage(site, call.verb, transfer)).first);
  const Request& request = node.mapped();
  const int status =
      post_staged(call, transfer, request.host.get(),
                  transfer.type(request.elements.conversion != wrapper::Conversion::none));
  // bput has copied the data to the attached buffer.
  if (call.verb == Verb::bput || *call.request == NC_REQ_NULL) return status;
  node.key() = *call.request;
  const auto place = pending_.insert(pending_.end(), std::move(node));
  if (node) place->second = std::move(node.mapped());  // NOLINT(bugprone-use-after-move)
  return status;
}

// Neither the status nor the identifiers tell which requests have ended. A wait may succeed and do
// nothing, if another rank's was refused, and may end them all, if its list is as long as the
// queue.
void PostedRequests::end(const wrapper::LibraryFile& site, Ending ending, const RequestList& list,
                         AsGiven as_given) {
  std::vector<int> named;
  if (!pending_.empty() && list.count > 0 && list.requests != nullptr)
    must_allocate([&] { named.assign(list.requests, list.requests + list.count); });
  const int before = pending_.empty() ? 0 : count_pending(list.ncid);
  const int outcome = as_given();
  if (pending_.empty()) return;
  const int after = count_pending(list.ncid);
  if (after != 0 && after == before) return;

  std::map<int, Request> ended;
  if (after == 0) ended.swap(pending_);
  for (size_t i = 0; i < named.size() && !pending_.empty(); ++i) {
    if (list.requests[i] == NC_REQ_NULL) ended.insert(pending_.extract(named[i]));
  }
  for (auto next = pending_.begin(); list.count < 0 && next != pending_.end();) {
    const auto one = next++;
    if (list.count == (one->second.target ? NC_GET_REQ_ALL : NC_PUT_REQ_ALL))
      ended.insert(ended.end(), pending_.extract(one));
  }
  if (ending == Ending::cancel) return;

  std::optional<Failure> failure;
  wrapper::attempt(failure, [&] {
    std::vector<wrapper::HostElements> reads;
    for (const auto& [id, request] : ended) {
      if (request.target && moved(outcome))
        reads.push_back({&*request.target, &request.elements, request.count, request.host.get()});
    }
    if (!reads.empty()) copy_from_host(site, reads, NC_EREAD);
  });
  const int delivery = failure ? failure->status : moved(outcome) ? NC_NOERR : outcome;
  for (size_t i = 0; delivery != NC_NOERR && list.statuses != nullptr && i < named.size(); ++i) {
    const auto found = ended.find(named[i]);
    if (found != ended.end() && found->second.target)
      list.statuses[i] = worse(list.statuses[i], delivery);
  }
  if (failure) throw Failure(*failure);
}

}  // namespace gpuio::pnetcdf
