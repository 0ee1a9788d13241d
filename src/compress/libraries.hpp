// The codecs' libraries, which are loaded at their first use.
#pragma once

namespace gpuio::compress {

struct CodecLibrary {
  const char* title;
  const char* soname;  // Null if configure has found no header.
};

#ifdef GPUIO_HAVE_ZLIB
constexpr CodecLibrary kZlib{"zlib", "libz.so.1"};
#else
constexpr CodecLibrary kZlib{"zlib", nullptr};
#endif

#ifdef GPUIO_HAVE_LIBDEFLATE
constexpr CodecLibrary kLibdeflate{"libdeflate", "libdeflate.so.0"};
#else
constexpr CodecLibrary kLibdeflate{"libdeflate", nullptr};
#endif

#ifdef GPUIO_HAVE_ISAL
constexpr CodecLibrary kIsal{"ISA-L", "libisal.so.2"};
#else
constexpr CodecLibrary kIsal{"ISA-L", nullptr};
#endif

#ifdef GPUIO_HAVE_ZSTD
constexpr CodecLibrary kZstd{"Zstandard", "libzstd.so.1"};
#else
constexpr CodecLibrary kZstd{"Zstandard", nullptr};
#endif

}  // namespace gpuio::compress
