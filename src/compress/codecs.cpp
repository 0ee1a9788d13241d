#include "compress/codecs.hpp"

#if defined(GPUIO_HAVE_ZLIB) && defined(GPUIO_HAVE_LIBDEFLATE)
#define GPUIO_HAVE_DEFLATE
#define ZLIB_CONST
#include <libdeflate.h>
#include <zlib.h>
#endif
#ifdef GPUIO_HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif
#ifdef GPUIO_HAVE_ZSTD
#include <zstd.h>
#endif

#include <mutex>
#include <vector>

#include "compress/libraries.hpp"
#include "support/error.hpp"
#include "support/immortal.hpp"
#include "support/shared_library.hpp"

namespace gpuio::compress {
namespace {

// Null if the library or one of its symbols is missing.
template <class Table>
const Table* loaded() {
  static const Table* const table = []() -> const Table* {
    try {
      return new Table;
    } catch (const Error&) {
      return nullptr;
    }
  }();
  return table;
}

template <class Context>
Context* made(Context* context) {
  if (context == nullptr) throw std::bad_alloc();
  return context;
}

#ifdef GPUIO_HAVE_DEFLATE
struct Zlib {
  SharedLibrary library = SharedLibrary::load(kZlib.soname);
  GPUIO_SYMBOL(deflateInit2_);
  GPUIO_SYMBOL(deflateReset);
  GPUIO_SYMBOL(deflate);
  GPUIO_SYMBOL(deflateEnd);
};

struct Libdeflate {
  SharedLibrary library = SharedLibrary::load(kLibdeflate.soname);
  GPUIO_SYMBOL(libdeflate_alloc_compressor);
  GPUIO_SYMBOL(libdeflate_deflate_compress);
  GPUIO_SYMBOL(libdeflate_free_compressor);
  GPUIO_SYMBOL(libdeflate_alloc_decompressor);
  GPUIO_SYMBOL(libdeflate_zlib_decompress);
  GPUIO_SYMBOL(libdeflate_free_decompressor);
  GPUIO_SYMBOL(libdeflate_adler32);
};

struct Free {
  void operator()(z_stream* stream) const {
    loaded<Zlib>()->deflateEnd(stream);
    delete stream;
  }
  void operator()(libdeflate_compressor* context) const {
    loaded<Libdeflate>()->libdeflate_free_compressor(context);
  }
  void operator()(libdeflate_decompressor* context) const {
    loaded<Libdeflate>()->libdeflate_free_decompressor(context);
  }
};
#endif

#ifdef GPUIO_HAVE_ISAL
struct Isal {
  SharedLibrary library = SharedLibrary::load(kIsal.soname);
  GPUIO_SYMBOL(isal_deflate_stateless_init);
  GPUIO_SYMBOL(isal_deflate_stateless);
};

// ISA-L leaves the upper halves of the vector registers in use. The SSE code that follows it, as
// zlib's, would then take up to three times as long.
__attribute__((noinline)) void clear_upper_halves() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) __asm__ volatile("vzeroupper");
#endif
}

// Level 2 is as fast as level 1, and level 3 takes twice the time for little.
struct IsalState {
  static constexpr int kLevel = 2;
  isal_zstream stream;
  alignas(64) std::array<uint8_t, ISAL_DEF_LVL2_DEFAULT> buffer;
};
#endif

#ifdef GPUIO_HAVE_ZSTD
struct Zstd {
  SharedLibrary library = SharedLibrary::load(kZstd.soname);
  GPUIO_SYMBOL(ZSTD_createCCtx);
  GPUIO_SYMBOL(ZSTD_compressCCtx);
  GPUIO_SYMBOL(ZSTD_freeCCtx);
  GPUIO_SYMBOL(ZSTD_createDCtx);
  GPUIO_SYMBOL(ZSTD_decompressDCtx);
  GPUIO_SYMBOL(ZSTD_freeDCtx);
  GPUIO_SYMBOL(ZSTD_isError);
};

struct FreeZstd {
  void operator()(ZSTD_CCtx* context) const { loaded<Zstd>()->ZSTD_freeCCtx(context); }
  void operator()(ZSTD_DCtx* context) const { loaded<Zstd>()->ZSTD_freeDCtx(context); }
};
#endif

template <class State>
struct Idle {
  std::mutex mutex;
  std::vector<std::unique_ptr<State>> states;
};

}  // namespace

struct Codecs::State {
#ifdef GPUIO_HAVE_DEFLATE
  // One for each level.
  std::array<std::unique_ptr<z_stream, Free>, 10> zlib;
  std::array<std::unique_ptr<libdeflate_compressor, Free>, 10> libdeflate;
  std::unique_ptr<libdeflate_decompressor, Free> inflater;
#endif
#ifdef GPUIO_HAVE_ISAL
  std::unique_ptr<IsalState> isal;
#endif
#ifdef GPUIO_HAVE_ZSTD
  std::unique_ptr<ZSTD_CCtx, FreeZstd> zstd;
  std::unique_ptr<ZSTD_DCtx, FreeZstd> unzstd;
#endif
};

bool can_run([[maybe_unused]] Filter::Kind compressor) {
#ifdef GPUIO_HAVE_DEFLATE
  if (compressor == Filter::deflate)
    return loaded<Zlib>() != nullptr && loaded<Libdeflate>() != nullptr;
#endif
#ifdef GPUIO_HAVE_ZSTD
  if (compressor == Filter::zstd) return loaded<Zstd>() != nullptr;
#endif
  return false;
}

Codecs::Codecs() {
  auto& idle = immortal<Idle<State>>();
  const std::lock_guard lock(idle.mutex);
  if (idle.states.empty()) idle.states.push_back(std::make_unique<State>());
  state_ = std::move(idle.states.back());
  idle.states.pop_back();
}

Codecs::~Codecs() {
  auto& idle = immortal<Idle<State>>();
  const std::lock_guard lock(idle.mutex);
  try {
    idle.states.push_back(std::move(state_));
  } catch (const std::bad_alloc&) {
    // The next object makes its own.
  }
}

#ifdef GPUIO_HAVE_DEFLATE
size_t Codecs::zlib(int level, Input in, Output out) {
  constexpr int kDefaultMemory = 8;
  const Zlib& library = *loaded<Zlib>();
  auto& stream = state_->zlib.at(level);
  if (!stream) {
    auto fresh = std::make_unique<z_stream>();
    if (library.deflateInit2_(fresh.get(), level, Z_DEFLATED, -MAX_WBITS, kDefaultMemory,
                              Z_DEFAULT_STRATEGY, ZLIB_VERSION, sizeof(z_stream)) != Z_OK) {
      throw std::bad_alloc();
    }
    stream.reset(fresh.release());
  }
  library.deflateReset(stream.get());
  stream->next_in = reinterpret_cast<const Bytef*>(in.data);
  stream->avail_in = static_cast<uInt>(in.size);
  stream->next_out = reinterpret_cast<Bytef*>(out.data);
  stream->avail_out = static_cast<uInt>(out.room);
  return library.deflate(stream.get(), Z_FINISH) == Z_STREAM_END ? stream->total_out : 0;
}

size_t Codecs::libdeflate(int level, Input in, Output out) {
  const Libdeflate& library = *loaded<Libdeflate>();
  auto& context = state_->libdeflate.at(level);
  if (!context) context.reset(made(library.libdeflate_alloc_compressor(level)));
  return library.libdeflate_deflate_compress(context.get(), in.data, in.size, out.data, out.room);
}

uint32_t Codecs::adler32(Input in) {
  return loaded<Libdeflate>()->libdeflate_adler32(1, in.data, in.size);
}

size_t Codecs::inflate(Input in, Output out) {
  const Libdeflate& library = *loaded<Libdeflate>();
  auto& context = state_->inflater;
  if (!context) context.reset(made(library.libdeflate_alloc_decompressor()));
  size_t size = 0;
  const auto result = library.libdeflate_zlib_decompress(context.get(), in.data, in.size, out.data,
                                                         out.room, &size);
  return result == LIBDEFLATE_SUCCESS ? size : 0;
}
#else
size_t Codecs::zlib(int, Input, Output) { return 0; }
size_t Codecs::libdeflate(int, Input, Output) { return 0; }
uint32_t Codecs::adler32(Input) { return 0; }
size_t Codecs::inflate(Input, Output) { return 0; }
#endif

#ifdef GPUIO_HAVE_ISAL
size_t Codecs::isal(bool last, Input in, Output out) {
  const Isal* library = loaded<Isal>();
  if (library == nullptr) return 0;
  if (!state_->isal) state_->isal = std::make_unique<IsalState>();
  isal_zstream& stream = state_->isal->stream;
  library->isal_deflate_stateless_init(&stream);
  stream.level = IsalState::kLevel;
  stream.level_buf = state_->isal->buffer.data();
  stream.level_buf_size = state_->isal->buffer.size();
  stream.next_in = reinterpret_cast<uint8_t*>(const_cast<std::byte*>(in.data));
  stream.avail_in = static_cast<uint32_t>(in.size);
  stream.next_out = reinterpret_cast<uint8_t*>(out.data);
  stream.avail_out = static_cast<uint32_t>(out.room);
  stream.end_of_stream = last ? 1 : 0;
  stream.flush = last ? NO_FLUSH : FULL_FLUSH;
  const int result = library->isal_deflate_stateless(&stream);
  clear_upper_halves();
  return result == COMP_OK ? stream.total_out : 0;
}
#else
size_t Codecs::isal(bool, Input, Output) { return 0; }
#endif

#ifdef GPUIO_HAVE_ZSTD
size_t Codecs::zstd(int level, Input in, Output out) {
  const Zstd& library = *loaded<Zstd>();
  if (!state_->zstd) state_->zstd.reset(made(library.ZSTD_createCCtx()));
  const size_t size =
      library.ZSTD_compressCCtx(state_->zstd.get(), out.data, out.room, in.data, in.size, level);
  return library.ZSTD_isError(size) != 0 ? 0 : size;
}

size_t Codecs::unzstd(Input in, Output out) {
  const Zstd& library = *loaded<Zstd>();
  if (!state_->unzstd) state_->unzstd.reset(made(library.ZSTD_createDCtx()));
  const size_t size =
      library.ZSTD_decompressDCtx(state_->unzstd.get(), out.data, out.room, in.data, in.size);
  return library.ZSTD_isError(size) != 0 ? 0 : size;
}
#else
size_t Codecs::zstd(int, Input, Output) { return 0; }
size_t Codecs::unzstd(Input, Output) { return 0; }
#endif

}  // namespace gpuio::compress
