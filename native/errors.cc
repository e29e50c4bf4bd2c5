// Error codes and their names.
#include "call.h"

namespace mpi4node {
namespace {

Napi::FunctionReference* on_error = nullptr;

const char* ClassName(int error_class) {
#define NAME(suffix) \
  if (error_class == MPI_ERR_##suffix) return "MPI_ERR_" #suffix;
  // clang-format off
  NAME(BUFFER) NAME(COUNT) NAME(TYPE) NAME(TAG) NAME(COMM) NAME(RANK) NAME(REQUEST) NAME(ROOT) NAME(GROUP)
  NAME(OP) NAME(TOPOLOGY) NAME(DIMS) NAME(ARG) NAME(TRUNCATE) NAME(OTHER) NAME(INTERN) NAME(IN_STATUS)
  NAME(PENDING) NAME(ACCESS) NAME(AMODE) NAME(ASSERT) NAME(BAD_FILE) NAME(BASE) NAME(CONVERSION) NAME(DISP)
  NAME(DUP_DATAREP) NAME(FILE_EXISTS) NAME(FILE_IN_USE) NAME(FILE) NAME(INFO_KEY) NAME(INFO_NOKEY)
  NAME(INFO_VALUE) NAME(INFO) NAME(IO) NAME(KEYVAL) NAME(LOCKTYPE) NAME(NAME) NAME(NO_MEM) NAME(NOT_SAME)
  NAME(NO_SPACE) NAME(NO_SUCH_FILE) NAME(PORT) NAME(QUOTA) NAME(READ_ONLY) NAME(RMA_ATTACH)
  NAME(RMA_CONFLICT) NAME(RMA_FLAVOR) NAME(RMA_RANGE) NAME(RMA_SHARED) NAME(RMA_SYNC) NAME(SERVICE)
  NAME(SIZE) NAME(SPAWN) NAME(UNSUPPORTED_DATAREP) NAME(UNSUPPORTED_OPERATION) NAME(WIN)
  // clang-format on
#undef NAME
                                      return "MPI_ERR_UNKNOWN";
}

Napi::Value ErrorClass(Args args) {
  int error_class = MPI_ERR_UNKNOWN;
  MPI_Error_class(IntArg(args, 0), &error_class);
  return Js(ClassName(error_class));
}

Napi::Value ErrorString(Args args) {
  char text[MPI_MAX_ERROR_STRING + 1] = "";
  int length;
  MPI_Error_string(IntArg(args, 0), text, &length);
  return Js<const char*>(text);
}

Napi::Value OnError(Args args) {
  on_error = Keep(args[0]);
  return {};
}

const Chapter chapter{
    {"errorClass", Cold<ErrorClass>}, {"errorString", Cold<ErrorString>}, {"onError", Cold<OnError>}};

}  // namespace

void Throw(int code) { on_error->Call({Js(code)}); }

}  // namespace mpi4node
