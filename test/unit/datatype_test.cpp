#include "layout/datatype.hpp"

#include <gtest/gtest.h>

#include <array>
#include <climits>
#include <cstring>

#include "layout/contents.hpp"
#include "layout/representation.hpp"
#include "layout/walk.hpp"

namespace gpuio {
namespace {

void expect_packs_like_mpi(MPI_Datatype type, int count) {
  std::vector<unsigned char> memory(1 << 16);
  for (std::size_t i = 0; i < memory.size(); ++i)
    memory[i] = static_cast<unsigned char>(i * 131 + i / 256);
  const Layout layout = memory_type(type).times(count);
  std::vector<unsigned char> expected(memory.size());
  int size = 0;
  MPI_Pack(memory.data(), count, type, expected.data(), static_cast<int>(expected.size()), &size,
           MPI_COMM_SELF);
  expected.resize(size);
  std::vector<unsigned char> packed;
  for_each_piece(layout, {0, layout.size()}, [&](const Piece& piece) {
    packed.insert(packed.end(), &memory.at(piece.at), &memory.at(piece.at + piece.width));
  });
  EXPECT_EQ(packed, expected);
}

TEST(Decode, PairTypesSkipTheirPadding) {
  for (MPI_Datatype type : {MPI_SHORT_INT, MPI_DOUBLE_INT, MPI_LONG_INT, MPI_LONG_DOUBLE_INT,
                            MPI_FLOAT_INT, MPI_2INT}) {
    expect_packs_like_mpi(type, 5);
    expect_packs_like_mpi(type, 3);
  }
}

TEST(Decode, EveryRankOfADarray) {
  const std::array sizes{7, 11, 4};
  const std::array<int, 3> distributions{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC,
                                         MPI_DISTRIBUTE_NONE};
  const std::array<int, 3> blocks{MPI_DISTRIBUTE_DFLT_DARG, 2, MPI_DISTRIBUTE_DFLT_DARG};
  const std::array grid{2, 3, 1};
  for (const int order : {MPI_ORDER_C, MPI_ORDER_FORTRAN}) {
    for (int rank = 0; rank < 6; ++rank) {
      MPI_Datatype type = MPI_DATATYPE_NULL;
      MPI_Type_create_darray(6, rank, 3, sizes.data(), distributions.data(), blocks.data(),
                             grid.data(), order, MPI_INT, &type);
      MPI_Type_commit(&type);
      expect_packs_like_mpi(OwnedType(type).get(), 2);
    }
  }
}

TEST(Decode, External32ScalesStridesCountedInElements) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(3, 1, 5, MPI_LONG, &type);
  const Datatype stored = decode(OwnedType(type).get(), Representation::external32);
  EXPECT_EQ(stored.layout.size(), 12);
  EXPECT_EQ(stored.layout.offset_of(4), 20);
  EXPECT_EQ(stored.extent.size(), 44);
}

OwnedType nested(MPI_Datatype inner, int levels) {
  OwnedType type;
  for (int level = 0; level < levels; ++level) {
    MPI_Datatype outer = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(1, level == 0 ? inner : type.get(), &outer);
    type = OwnedType(outer);
  }
  return type;
}

OwnedType pair_of(MPI_Datatype first, MPI_Datatype second, MPI_Aint distance) {
  const std::array lengths{1, 1};
  const std::array<MPI_Aint, 2> places{0, distance};
  const std::array types{first, second};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(2, lengths.data(), places.data(), types.data(), &type);
  return OwnedType(type);
}

std::string refusal_of(const OwnedType& type, Bytes count = 1) {
  try {
    decode(type.get(), Representation::native).times(count);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Limits, NestingIsThatOfTheLongestPath) {
  const std::string too_deep = "the datatype is nested more than 1000 deep";
  EXPECT_EQ(refusal_of(nested(MPI_INT, kMaxNesting)), "");
  EXPECT_EQ(refusal_of(nested(MPI_INT, kMaxNesting + 1)), too_deep);
  // The decoder meets the shared part first near the top.
  const OwnedType shared = nested(MPI_INT, 600);
  EXPECT_EQ(refusal_of(pair_of(shared.get(), nested(shared.get(), 399).get(), 8)), "");
  EXPECT_EQ(refusal_of(pair_of(shared.get(), nested(shared.get(), 400).get(), 8)), too_deep);
}

TEST(Limits, SizesAndOffsetsEndAt2To60) {
  const std::string too_large = "a size or an offset is over the limit of 2^60 bytes";
  constexpr Bytes kLimit = Bytes{1} << 60;
  const OwnedType bytes = nested(MPI_BYTE, 1);
  EXPECT_EQ(refusal_of(bytes, kLimit), "");
  EXPECT_EQ(refusal_of(bytes, kLimit + 1), too_large);
  EXPECT_EQ(refusal_of(pair_of(MPI_BYTE, MPI_BYTE, kLimit - 1)), "");
  EXPECT_EQ(refusal_of(pair_of(MPI_BYTE, MPI_BYTE, kLimit)), too_large);
  MPI_Datatype in_one_place = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, 0, &in_one_place);
  EXPECT_EQ(refusal_of(OwnedType(in_one_place), kLimit / 2), too_large);
}

TEST(Limits, ATypeThatDoublesAtEachLevelIsNotExpanded) {
#ifndef MPICH_VERSION
  GTEST_SKIP() << "this MPI expands such a type itself";
#endif
  constexpr int kLevels = 30;
  OwnedType type = nested(MPI_BYTE, 1);
  Bytes extent = 1;
  for (int level = 0; level < kLevels; ++level, extent *= 3)
    type = pair_of(type.get(), type.get(), 2 * extent);
  const Layout layout = decode(type.get(), Representation::native).layout;
  EXPECT_EQ(layout.runs(), Bytes{1} << kLevels);
  EXPECT_EQ(layout.offset_of(layout.size() - 1), extent - 1);
}

TEST(External32, MixedScalarsConvertInPlace) {
  const Signature signature =
      Signature::sequence({memory_type(MPI_LONG).signature, memory_type(MPI_SHORT).signature,
                           memory_type(MPI_LONG_DOUBLE).signature});
  const long integer = -2;
  const short small = 0x1234;
  const long double real = -1.5L;
  std::array<std::byte, 26> bytes{};
  std::memcpy(&bytes[0], &integer, 8);
  std::memcpy(&bytes[8], &small, 2);
  std::memcpy(&bytes[10], &real, 16);
  encode(signature, {0, 26}, bytes.data(), bytes.data());
  const std::array<unsigned char, 22> expected{0xff, 0xff, 0xff, 0xfe, 0x12,
                                               0x34, 0xbf, 0xff, 0x80};
  ASSERT_EQ(signature.size().stored, 22);
  EXPECT_EQ(std::memcmp(bytes.data(), expected.data(), expected.size()), 0);

  std::memcpy(&bytes[4], expected.data(), expected.size());
  decode(signature, {0, 26}, &bytes[4], bytes.data());
  long double real_back = 0;
  std::memcpy(&real_back, &bytes[10], 16);
  EXPECT_EQ(std::memcmp(&bytes[0], &integer, 8), 0);
  EXPECT_EQ(std::memcmp(&bytes[8], &small, 2), 0);
  EXPECT_EQ(real_back, real);
}

TEST(External32, ALongThatDoesNotFitIsRefused) {
  for (long value : {INT_MAX + 1L, INT_MIN - 1L}) {
    auto* bytes = reinterpret_cast<std::byte*>(&value);
    EXPECT_THROW(encode(memory_type(MPI_LONG).signature, {0, 8}, bytes, bytes), Error);
  }
}

}  // namespace
}  // namespace gpuio
