// Info objects.
#include "call.h"

namespace mpi4node {
namespace {

Napi::Value InfoCreate(Args) {
  MPI_Info info;
  return Ok(MPI_Info_create(&info)) ? Js(infos.Add(info)) : Napi::Value();
}

Napi::Value InfoSet(Args args) {
  const std::string key = args[1].As<Napi::String>(), value = args[2].As<Napi::String>();
  return Done(MPI_Info_set(infos[Number(args, 0)], key.c_str(), value.c_str()));
}

Napi::Value InfoKeyCount(Args args) {
  int count;
  return Ok(MPI_Info_get_nkeys(infos[Number(args, 0)], &count)) ? Js(count) : Napi::Value();
}

Napi::Value InfoKey(Args args) {
  char key[MPI_MAX_INFO_KEY + 1] = "";
  const int code = MPI_Info_get_nthkey(infos[Number(args, 0)], IntArg(args, 1), key);
  return Ok(code) ? Js<const char*>(key) : Napi::Value();
}

Napi::Value InfoGet(Args args) {
  const std::string key = args[1].As<Napi::String>();
  char value[MPI_MAX_INFO_VAL + 1] = "";
  int found;
  const int code = MPI_Info_get(infos[Number(args, 0)], key.c_str(), MPI_MAX_INFO_VAL, value, &found);
  return Ok(code) ? Js<const char*>(value) : Napi::Value();
}

Napi::Value InfoFree(Args args) {
  MPI_Info info = infos.Take(Number(args, 0));
  return Done(MPI_Info_free(&info));
}

Napi::Value MaxInfoKey(Args) { return Js(MPI_MAX_INFO_KEY - 1); }

Napi::Value MaxInfoValue(Args) { return Js(MPI_MAX_INFO_VAL - 1); }

const Chapter chapter{{"infoCreate", Cold<InfoCreate>},     {"infoSet", Cold<InfoSet>},
                      {"infoKeyCount", Cold<InfoKeyCount>}, {"infoKey", Cold<InfoKey>},
                      {"infoGet", Cold<InfoGet>},           {"infoFree", Cold<InfoFree>},
                      {"maxInfoKey", Cold<MaxInfoKey>},     {"maxInfoValue", Cold<MaxInfoValue>}};

}  // namespace
}  // namespace mpi4node
