// Predefined and derived datatypes.
#include <algorithm>

#include "call.h"
#include "fortran.h"

namespace mpi4node {
namespace {

// The order is that of PREDEFINED_TYPES in lib/binding/datatypes.ts.
Napi::Value AddPredefinedTypes(Args) {
  for (const MPI_Datatype type :
       {MPI_INT8_T, MPI_UINT8_T, MPI_INT16_T, MPI_UINT16_T, MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T,
        MPI_UINT64_T, MPI_FLOAT, MPI_DOUBLE, MPI_BYTE, MPI_AINT, MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX,
        MPI_DOUBLE_INT, MPI_FLOAT_INT, MPI_SHORT_INT, MPI_2INT, MPI_LONG_INT}) {
    datatypes.Add(type);
  }
  return {};
}

MPI_Datatype TypeArg(Args args, size_t index) { return datatypes[Number(args, index)]; }

MPI_Aint BytesArg(Args args, size_t index) { return static_cast<MPI_Aint>(Number(args, index)); }

// Calls a function whose last parameter is a new type, and returns that type's id.
template <typename Call, typename... Arguments>
Napi::Value NewType(Call call, Arguments... arguments) {
  MPI_Datatype type;
  return Ok(call(arguments..., &type)) ? Js(datatypes.Add(type)) : Napi::Value();
}

Napi::Value TypeContiguous(Args args) {
  return NewType(MPI_Type_contiguous, IntArg(args, 0), TypeArg(args, 1));
}

Napi::Value TypeHvector(Args args) {
  return NewType(MPI_Type_create_hvector, IntArg(args, 0), IntArg(args, 1), BytesArg(args, 2),
                 TypeArg(args, 3));
}

// Blocks of one type become an hindexed type, for which MPICH has faster code.
Napi::Value TypeStruct(Args args) {
  const int* lengths = args[0].As<Napi::Int32Array>().Data();
  const double* offsets = args[1].As<Napi::Float64Array>().Data();
  const auto ids = args[2].As<Napi::Int32Array>();
  const int count = static_cast<int>(ids.ElementLength());
  const std::vector<MPI_Aint> at(offsets, offsets + count);
  std::vector<MPI_Datatype> types;
  for (int i = 0; i < count; i++) types.push_back(datatypes[ids[i]]);
  if (std::count(types.begin(), types.end(), types[0]) == count) {
    return NewType(MPI_Type_create_hindexed, count, lengths, at.data(), types[0]);
  }
  return NewType(MPI_Type_create_struct, count, lengths, at.data(), types.data());
}

Napi::Value TypeCommitResized(Args args) {
  return NewType([&](MPI_Datatype* type) {
    const int code = MPI_Type_create_resized(TypeArg(args, 0), BytesArg(args, 1), BytesArg(args, 2), type);
    return code == MPI_SUCCESS ? MPI_Type_commit(type) : code;
  });
}

Napi::Value TypeDup(Args args) { return NewType(MPI_Type_dup, TypeArg(args, 0)); }

Napi::Value TypeFree(Args args) {
  MPI_Datatype type = datatypes.Take(Number(args, 0));
  return Done(MPI_Type_free(&type));
}

Napi::Value TypeToFortran(Args args) { return Js(MPI4NODE_TO_FORTRAN(Type, TypeArg(args, 0))); }

const char* CombinerName(int combiner) {
  const std::pair<int, const char*> names[] = {{MPI_COMBINER_NAMED, "named"},
                                               {MPI_COMBINER_DUP, "dup"},
                                               {MPI_COMBINER_CONTIGUOUS, "contiguous"},
                                               {MPI_COMBINER_VECTOR, "vector"},
                                               {MPI_COMBINER_HVECTOR, "hvector"},
                                               {MPI_COMBINER_INDEXED, "indexed"},
                                               {MPI_COMBINER_HINDEXED, "hindexed"},
                                               {MPI_COMBINER_INDEXED_BLOCK, "indexedBlock"},
                                               {MPI_COMBINER_HINDEXED_BLOCK, "hindexedBlock"},
                                               {MPI_COMBINER_STRUCT, "struct"},
                                               {MPI_COMBINER_SUBARRAY, "subarray"},
                                               {MPI_COMBINER_DARRAY, "darray"},
                                               {MPI_COMBINER_RESIZED, "resized"}};
  for (const auto& [value, name] : names) {
    if (value == combiner) return name;
  }
  return "Fortran 90";
}

// The constants of array types differ by ABI; lib/binding/datatypes.ts gives the values used in their place.
void TranslateConstants(int combiner, std::vector<int>& integers) {
  if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY) return;
  integers.back() = integers.back() != MPI_ORDER_C;
  if (combiner == MPI_COMBINER_SUBARRAY) return;
  for (int axes = integers[2], i = 0; i < axes; i++) {
    int &kind = integers[3 + axes + i], &block = integers[3 + 2 * axes + i];
    kind = kind == MPI_DISTRIBUTE_BLOCK ? 0 : kind == MPI_DISTRIBUTE_CYCLIC ? 1 : 2;
    if (block == MPI_DISTRIBUTE_DFLT_DARG) block = 0;
  }
}

template <typename T, typename Convert>
Napi::Array ArrayOf(std::vector<T>& values, Convert convert) {
  Napi::Array array = Napi::Array::New(main_env, values.size());
  for (uint32_t i = 0; i < values.size(); i++) array.Set(i, convert(values[i]));
  return array;
}

// A part is a handle that MPI_Type_get_contents made, which must be freed.
Napi::Value Decode(MPI_Datatype type, bool is_part) {
  int integer_count, address_count, type_count, combiner, name_length;
  if (MPI_Type_get_envelope(type, &integer_count, &address_count, &type_count, &combiner) != MPI_SUCCESS)
    return {};
  std::vector<int> integers(integer_count);
  std::vector<MPI_Aint> addresses(address_count);
  std::vector<MPI_Datatype> types(type_count);
  const bool named = combiner == MPI_COMBINER_NAMED;
  if (!named) {
    MPI_Type_get_contents(type, integer_count, address_count, type_count, integers.data(), addresses.data(),
                          types.data());
  }
  TranslateConstants(combiner, integers);
  char name[MPI_MAX_OBJECT_NAME];
  MPI_Count size, lb, extent;
  MPI_Type_get_name(type, name, &name_length);
  MPI_Type_size_x(type, &size);
  MPI_Type_get_extent_x(type, &lb, &extent);

  const auto number = [](auto value) { return static_cast<double>(value); };
  Napi::Object envelope = Napi::Object::New(main_env);
  envelope.Set("combiner", CombinerName(combiner));
  envelope.Set("integers", ArrayOf(integers, number));
  envelope.Set("addresses", ArrayOf(addresses, number));
  envelope.Set("types", ArrayOf(types, [](MPI_Datatype part) { return Decode(part, true); }));
  envelope.Set("id", datatypes.Find(type));
  envelope.Set("name", static_cast<const char*>(name));
  envelope.Set("size", number(size));
  envelope.Set("lb", number(lb));
  envelope.Set("extent", number(extent));
  if (is_part && !named) MPI_Type_free(&type);
  return envelope;
}

Napi::Value TypeDecode(Args args) { return Decode(MPI4NODE_FROM_FORTRAN(Type, IntArg(args, 0)), false); }

// Packs one element of a type from the first array into the bytes of the second, or unpacks it from them.
Napi::Value TypePack(Args args) {
  void* const spread = Address(args.Env(), args[1]);
  void* const packed = Address(args.Env(), args[2]);
  const int bytes = IntArg(args, 3);
  int position = 0;
  return Done(IntArg(args, 4)
                  ? MPI_Unpack(packed, bytes, &position, spread, 1, TypeArg(args, 0), MPI_COMM_SELF)
                  : MPI_Pack(spread, 1, TypeArg(args, 0), packed, bytes, &position, MPI_COMM_SELF));
}

const Chapter chapter{{"addPredefinedTypes", Cold<AddPredefinedTypes>},
                      {"typeContiguous", Cold<TypeContiguous>},
                      {"typeHvector", Cold<TypeHvector>},
                      {"typeStruct", Cold<TypeStruct>},
                      {"typeCommitResized", Cold<TypeCommitResized>},
                      {"typeDup", Cold<TypeDup>},
                      {"typeFree", Cold<TypeFree>},
                      {"typePack", Cold<TypePack>},
                      {"typeToFortran", Cold<TypeToFortran>},
                      {"typeDecode", Cold<TypeDecode>}};

}  // namespace
}  // namespace mpi4node
