// Opens libmpi and says which ABI it has. Built without any MPI header, so one copy serves them all.
#include <dlfcn.h>
#include <napi.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

// The largest MPI_MAX_LIBRARY_VERSION_STRING of the three ABIs.
constexpr size_t kVersionBytes = 8192;

// The library that was opened last, and whether a wait in UCX gives up its core.
void* libmpi = nullptr;
bool yields = false;

const char* AbiOf(void* library) {
  // MPICH 5 has this function under its own ABI too, and there it reports -1.
  auto abiVersion = reinterpret_cast<int (*)(int*, int*)>(dlsym(library, "MPI_Abi_get_version"));
  int major = -1, minor = -1;
  if (abiVersion && abiVersion(&major, &minor) == 0 && major > 0) return "standard";
  return dlsym(library, "ompi_mpi_comm_self") ? "openmpi" : "mpich";
}

Napi::Value Fail(Napi::Env env, const char* message) {
  Napi::Error::New(env, message).ThrowAsJavaScriptException();
  return env.Undefined();
}

// open(path) -> {abi, path, version, pmix}. The library's symbols become visible to addons loaded later.
Napi::Value Open(const Napi::CallbackInfo& info) {
  Napi::Env env = info.Env();
  std::string path = info[0].ToString();
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL);
  if (!library) return Fail(env, dlerror());

  void* getVersion = dlsym(library, "MPI_Get_library_version");
  Dl_info owner;
  if (!getVersion || !dladdr(getVersion, &owner)) {
    dlclose(library);
    return Fail(env, "not an MPI 3 library: it has no MPI_Get_library_version");
  }
  libmpi = library;
  std::vector<char> version(kVersionBytes + 1);
  int length = 0;
  reinterpret_cast<int (*)(char*, int*)>(getVersion)(version.data(), &length);

  Napi::Object result = Napi::Object::New(env);
  result["abi"] = AbiOf(library);
  result["path"] = owner.dli_fname;
  result["version"] = static_cast<const char*>(version.data());
  result["pmix"] = dlsym(library, "PMIx_Init") != nullptr;
  return result;
}

// setenv(name, value). On Bun, C libraries do not see writes to process.env.
void SetEnv(const Napi::CallbackInfo& info) {
  std::string name = info[0].ToString(), value = info[1].ToString();
  setenv(name.c_str(), value.c_str(), 1);
}

// isSocket(fd). Deno's fs.fstat knows only the descriptors that Deno opened.
Napi::Value IsSocket(const Napi::CallbackInfo& info) {
  struct stat status;
  bool open = fstat(info[0].ToNumber().Int32Value(), &status) == 0;
  return Napi::Boolean::New(info.Env(), open && S_ISSOCK(status.st_mode));
}

// cores(pid) -> how many cores that process may run on.
Napi::Value Cores(const Napi::CallbackInfo& info) {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(info[0].ToNumber().Int32Value(), sizeof allowed, &allowed) == 0) {
    return Napi::Number::New(info.Env(), CPU_COUNT(&allowed));
  }
#endif
  return Napi::Number::New(info.Env(), sysconf(_SC_NPROCESSORS_ONLN));
}

#ifdef __GLIBC__
bool GrowHeap(intptr_t bytes) { return sbrk(bytes) != reinterpret_cast<void*>(-1); }

bool HeapCanGrow(intptr_t bytes) { return GrowHeap(bytes) && GrowHeap(-bytes); }
#endif

// keepHeapPageFree() -> whether the C heap can grow by one page, now and through MPI_Init.
Napi::Value KeepHeapPageFree(const Napi::CallbackInfo& info) {
  bool kept = true;
#ifdef __GLIBC__
  if (!HeapCanGrow(16 << 20)) {
    // Take all but the last page. malloc grows by far more at a time, so it will leave that one alone.
    const intptr_t page = sysconf(_SC_PAGESIZE);
    while (GrowHeap(2 * page)) GrowHeap(-page);
    kept = HeapCanGrow(page);
  }
#endif
  return Napi::Boolean::New(info.Env(), kept);
}

// wrapUcx(yields). Puts this file's ucp_worker_progress in front of UCX's, for libraries opened afterwards.
void WrapUcx(const Napi::CallbackInfo& info) {
  yields = info[0].ToBoolean();
  Dl_info self;
  if (dladdr(reinterpret_cast<void*>(&AbiOf), &self)) {
    dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
  }
}

Napi::Object Register(Napi::Env env, Napi::Object exports) {
  exports["open"] = Napi::Function::New<Open>(env);
  exports["setenv"] = Napi::Function::New<SetEnv>(env);
  exports["isSocket"] = Napi::Function::New<IsSocket>(env);
  exports["cores"] = Napi::Function::New<Cores>(env);
  exports["keepHeapPageFree"] = Napi::Function::New<KeepHeapPageFree>(env);
  exports["wrapUcx"] = Napi::Function::New<WrapUcx>(env);
  return exports;
}

}  // namespace

#ifdef __linux__
#pragma GCC visibility push(default)
extern "C" {

// Runs after each round of UCX's progress, where MPI may be called again. The addon sets it.
void (*mpi4node_after_ucx_progress)() = nullptr;

// MPICH waits by spinning on this function. Version 4 has no setting that yields, so each wait burns a whole
// time slice when ranks share a core. Nor has it a progress hook, and the standard ABI hides that of
// version 5. Nothing calls this wrapper unless WrapUcx has run.
unsigned ucp_worker_progress(void* worker) {
  // A bundled UCX may have any file name, and one that a plug-in loads is not among libmpi's dependencies.
  static const auto progress = [] {
    void* const linked = dlsym(libmpi, "ucp_worker_progress");
    return reinterpret_cast<unsigned (*)(void*)>(
        linked ? linked : dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_worker_progress"));
  }();
  const unsigned events = progress(worker);
  if (mpi4node_after_ucx_progress) mpi4node_after_ucx_progress();
  if (yields && events == 0) sched_yield();
  return events;
}
}
#pragma GCC visibility pop
#endif

NODE_API_MODULE(probe, Register)
