// Predefined and derived datatypes.
#include "call.h"

namespace mpi4node {
namespace {

// The order is that of PREDEFINED_TYPES in lib/binding/datatypes.ts.
Napi::Value AddPredefinedTypes(Args) {
  for (const MPI_Datatype type : {MPI_INT8_T, MPI_UINT8_T, MPI_INT16_T, MPI_UINT16_T, MPI_INT32_T,
                                  MPI_UINT32_T, MPI_INT64_T, MPI_UINT64_T, MPI_FLOAT, MPI_DOUBLE, MPI_BYTE}) {
    datatypes.Add(type);
  }
  return {};
}

Napi::Value TypeDup(Args args) {
  MPI_Datatype type;
  return Ok(MPI_Type_dup(datatypes[Number(args, 0)], &type)) ? Js(datatypes.Add(type)) : Napi::Value();
}

Napi::Value TypeFree(Args args) {
  MPI_Datatype type = datatypes.Take(Number(args, 0));
  return Done(MPI_Type_free(&type));
}

const Chapter chapter{{"addPredefinedTypes", Cold<AddPredefinedTypes>},
                      {"typeDup", Cold<TypeDup>},
                      {"typeFree", Cold<TypeFree>}};

}  // namespace
}  // namespace mpi4node
