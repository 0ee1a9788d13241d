#include "mpi/harness/pattern.h"

#include <algorithm>
#include <cstring>

namespace suite {
namespace {

constexpr size_t kWindow = 4 * size_t{kMiB};

void make_page(uint64_t number, unsigned char* page) {
  constexpr size_t kStampEvery = 512;
  static const Bytes background = noise(kPage, 0);
  std::memcpy(page, background.data(), kPage);
  for (size_t at = 0; at < kPage; at += kStampEvery) std::memcpy(page + at, &number, sizeof number);
}

uint64_t wrong_in_window(const Bytes& window, size_t offset, const PageMap& map) {
  uint64_t wrong = 0;
  unsigned char page[kPage];
  for (size_t at = 0; at + kPage <= window.size(); at += kPage) {
    make_page(map((offset + at) / kPage), page);
    wrong += std::memcmp(page, &window[at], kPage) != 0;
  }
  return wrong;
}

}  // namespace

void fill_pages(Buffer& buffer, const PageMap& map) {
  Bytes window;
  for (size_t offset = 0; offset < buffer.size(); offset += kWindow) {
    window.resize(std::min(kWindow, buffer.size() - offset));
    for (size_t at = 0; at < window.size(); at += kPage)
      make_page(map((offset + at) / kPage), &window[at]);
    buffer.upload(offset, window.data(), window.size());
  }
}

uint64_t wrong_pages(const Buffer& buffer, const PageMap& map) {
  uint64_t wrong = 0;
  Bytes window;
  for (size_t offset = 0; offset < buffer.size(); offset += kWindow) {
    window.resize(std::min(kWindow, buffer.size() - offset));
    buffer.download(offset, window.data(), window.size());
    wrong += wrong_in_window(window, offset, map);
  }
  return wrong;
}

uint64_t wrong_pages(const Scratch& scratch) {
  uint64_t wrong = 0;
  for (size_t offset = 0; offset < scratch.size(); offset += kWindow) {
    wrong +=
        wrong_in_window(scratch.read(offset, kWindow), offset, [](uint64_t page) { return page; });
  }
  return wrong;
}

}  // namespace suite
