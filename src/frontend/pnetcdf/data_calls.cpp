// Every data call: verbs x forms x types. pnetcdf.h checks each signature.
#include "frontend/common/classic.hpp"
#include "frontend/pnetcdf/call.hpp"
#include "frontend/pnetcdf/library.hpp"

using gpuio::pnetcdf::Access;
using gpuio::pnetcdf::Accesses;
using gpuio::pnetcdf::Form;
using gpuio::pnetcdf::kImpliedCount;
using gpuio::pnetcdf::kLandmark;
using gpuio::pnetcdf::Verb;
using Index = const MPI_Offset*;
using Indices = MPI_Offset* const*;

// clang-format off
#define TYPED(suffix, T, stored, type, X, ...) X(suffix, T, typed, type, __VA_ARGS__)
#define TYPES(X, ...) \
  X(,      void, flexible, MPI_DATATYPE_NULL, __VA_ARGS__) \
  X(_text, char, typed,    MPI_CHAR,          __VA_ARGS__) \
  GPUIO_NUMBERS(TYPED, X, __VA_ARGS__)

// A form's parameters, of type I, and its arguments. Each list ends in a comma.
#define TAKES_var(I)
#define GIVES_var
#define TAKES_var1(I) I start,
#define GIVES_var1    start,
#define TAKES_vara(I) I start, I count,
#define GIVES_vara    start, count,
#define TAKES_vars(I) I start, I count, I stride,
#define GIVES_vars    start, count, stride,
#define TAKES_varm(I) I start, I count, I stride, I imap,
#define GIVES_varm    start, count, stride, imap,
#define TAKES_varn(I) int num, Indices starts, Indices counts,
#define GIVES_varn    num, starts, counts,
#define TAKES_vard(I) MPI_Datatype filetype,
#define GIVES_vard    filetype,

// The same, as the members of a Region.
#define REGION_var  nullptr, nullptr, nullptr, nullptr
#define REGION_var1 start,   nullptr, nullptr, nullptr
#define REGION_vara start,   count,   nullptr, nullptr
#define REGION_vars start,   count,   stride,  nullptr
#define REGION_varm start,   count,   stride,  imap
#define REGION_varn REGION_var, num, starts, counts
#define REGION_vard REGION_var, 0, nullptr, nullptr, filetype

#define TAKES_typed(Count, Type)
#define GIVES_typed
#define DATA_typed(type)     kImpliedCount, type, true
#define LISTS_typed          nullptr, nullptr
#define TAKES_flexible(Count, Type) , Count bufcount, Type buftype
#define GIVES_flexible       , bufcount, buftype
#define DATA_flexible(type)  bufcount, buftype, false
#define LISTS_flexible       bufcount, buftype

#define DEFINE(name, parameters, arguments, ...) \
  GPUIO_EXPORT int name parameters { \
    return gpuio::pnetcdf::serve(__VA_ARGS__, [&] { return GPUIO_REAL(name) arguments; }); \
  }

#define BLOCKING(suffix, T, api, type, form, verb, qualifier, all, collective) \
  DEFINE(ncmpi_##verb##_##form##suffix##all, \
    (int ncid, int varid, TAKES_##form(Index) qualifier T* buf \
     TAKES_##api(MPI_Offset, MPI_Datatype)), \
    (ncid, varid, GIVES_##form buf GIVES_##api), \
    {Verb::verb, collective, ncid, nullptr}, \
    Access{varid, {Form::form, REGION_##form}, {buf, DATA_##api(type)}})

#define POSTED(suffix, T, api, type, form, verb, qualifier) \
  DEFINE(ncmpi_##verb##_##form##suffix, \
    (int ncid, int varid, TAKES_##form(Index) qualifier T* buf \
     TAKES_##api(MPI_Offset, MPI_Datatype), int* request), \
    (ncid, varid, GIVES_##form buf GIVES_##api, request), \
    {Verb::verb, false, ncid, request}, \
    Access{varid, {Form::form, REGION_##form}, {buf, DATA_##api(type)}})

#define MULTIPLE(suffix, T, api, type, form, verb, qualifier, all, collective) \
  DEFINE(ncmpi_##verb##_##form##suffix##all, \
    (int ncid, int num, int* varids, TAKES_##form(Indices) T* qualifier* bufs \
     TAKES_##api(const MPI_Offset*, const MPI_Datatype*)), \
    (ncid, num, varids, GIVES_##form bufs GIVES_##api), \
    {Verb::verb, collective, ncid, nullptr}, \
    Accesses{num, varids, Form::form, REGION_##form, \
             reinterpret_cast<const void* const*>(bufs), LISTS_##api, type})

#define FLEXIBLE_ONLY(X, ...) X(, void, flexible, MPI_DATATYPE_NULL, __VA_ARGS__)
#define BOTH_MODES(types, X, ...) types(X, __VA_ARGS__, , false) types(X, __VA_ARGS__, _all, true)

#define BLOCKING_CALLS(types, form) \
  BOTH_MODES(types, BLOCKING, form, put, const) BOTH_MODES(types, BLOCKING, form, get, )
#define SINGLE_CALLS(form) \
  BLOCKING_CALLS(TYPES, form) \
  TYPES(POSTED, form, iput, const) TYPES(POSTED, form, bput, const) TYPES(POSTED, form, iget, )
#define ALL_CALLS(form) \
  SINGLE_CALLS(form) \
  BOTH_MODES(TYPES, MULTIPLE, form, mput, const) BOTH_MODES(TYPES, MULTIPLE, form, mget, )

ALL_CALLS(var)
ALL_CALLS(var1)
ALL_CALLS(vara)
ALL_CALLS(vars)
ALL_CALLS(varm)
SINGLE_CALLS(varn)
BLOCKING_CALLS(FLEXIBLE_ONLY, vard)
// clang-format on
