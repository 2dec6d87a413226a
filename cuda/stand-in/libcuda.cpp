// A stand-in for NVIDIA's driver, for tests only. It is no GPU, and says nothing of speed.
//
// It is strict where the real driver is lenient or undefined: a stream's work runs only once somebody waits for it, new
// memory holds junk, copies need pinned memory and stay inside allocations, and calls need the right context.
//
// STAND_IN_MEMORY sets each device's bytes, and STAND_IN_LANES the threads of a warp, up to 64. STAND_IN_LOSE_AT=N
// loses a device at its Nth launch, with the error code STAND_IN_LOSE_WITH if that is set.
// STAND_IN_COUNTS=FILE appends what each launch, copy and fill does: see counts.h.

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "grid.h"

enum Status : int {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    INVALID_IMAGE = 200,
    INVALID_CONTEXT = 201,
    LAUNCH_FAILED = 719,
};

namespace {

constexpr int DEVICES = 2;

size_t setting(const char* name, size_t otherwise) {
    const char* text = getenv(name);
    return text ? strtoull(text, nullptr, 10) : otherwise;
}

size_t memory_bytes() { return setting("STAND_IN_MEMORY", size_t(2) << 30); }

unsigned warp_lanes() { return std::min<size_t>(setting("STAND_IN_LANES", 32), 64); }

class Heap {
public:
    Status allocate(char** start, size_t bytes, size_t limit) {
        std::lock_guard lock(mutex);
        if (bytes == 0) return INVALID_VALUE;
        if (bytes > limit - used || posix_memalign((void**)start, 256, bytes)) return OUT_OF_MEMORY;
        memset(*start, 0xa5, bytes);
        blocks[*start] = bytes;
        used += bytes;
        return SUCCESS;
    }

    // Ends the allocation for later calls, and leaves its bytes for the caller to free.
    bool forget(char* start) {
        std::lock_guard lock(mutex);
        auto block = blocks.extract(start);
        if (block) used -= block.mapped();
        return bool(block);
    }

    bool holds(char* start, size_t bytes) {
        std::lock_guard lock(mutex);
        auto after = blocks.upper_bound(start);
        return after != blocks.begin() && start + bytes <= std::prev(after)->first + std::prev(after)->second;
    }

private:
    std::mutex mutex;
    std::map<char*, size_t> blocks;
    size_t used = 0;
};

struct Stream;

struct Context {
    Heap memory, pinned;
    std::mutex mutex;
    std::set<Stream*> streams;
    std::atomic<Status> fault{SUCCESS};
    std::atomic<size_t> launches{0};
};

// Never destroyed, since threads may outlive the program's exit.
Context* const contexts = new Context[DEVICES];
thread_local Context* current = nullptr;

Status check(Context* context) { return !current || context != current ? INVALID_CONTEXT : context->fault.load(); }

struct Stream {
    Context* context = current;
    std::mutex mutex;
    std::deque<std::function<void()>> waiting;
    size_t finished = 0;

    Status add(bool valid, std::function<void()> work) {
        if (Status status = check(context)) return status;
        if (!valid) return INVALID_VALUE;
        std::lock_guard lock(mutex);
        waiting.push_back(std::move(work));
        return SUCCESS;
    }

    size_t end() {
        std::lock_guard lock(mutex);
        return finished + waiting.size();
    }

    Status run_until(size_t end) {
        std::lock_guard lock(mutex);
        for (; finished < end && !context->fault; finished++, waiting.pop_front()) waiting.front()();
        return check(context);
    }
};

struct Event {
    std::mutex mutex;
    Stream* stream = nullptr;
    size_t place = 0;

    Status record(Stream* in) {
        std::lock_guard lock(mutex);
        stream = in;
        place = in->end();
        return SUCCESS;
    }

    Status reach() {
        std::lock_guard lock(mutex);
        return stream ? stream->run_until(place) : SUCCESS;
    }
};

Status copy(Stream* stream, Heap& target, char* to, Heap& source, char* from, size_t bytes) {
    return stream->add(target.holds(to, bytes) && source.holds(from, bytes), [=, is_within_device = &target == &source] {
        memcpy(to, from, bytes);
        if (is_within_device) Counts::of_copy(bytes, bytes).save();
    });
}

bool run(Context& context, const Entry& entry, const void* arguments, unsigned blocks, unsigned threads) {
    Tracer counting(warp_lanes(), [&](char* address) { return context.memory.holds(address, 1); });
    tracer = Counts::file() ? &counting : nullptr;
    bool met = Grid::run(entry, arguments, blocks, threads, warp_lanes());
    tracer = nullptr;
    counting.counts.save();
    return met;
}

Status release(Heap& heap, char* start) {
    if (!heap.forget(start)) return INVALID_VALUE;
    free(start);
    return SUCCESS;
}

template <class T, class U> Status give(T* out, U value) {
    *out = value;
    return SUCCESS;
}

}  // namespace

#define IN_CONTEXT if (Status status = check(current)) return status

extern "C" {

Status cuInit(unsigned) { return SUCCESS; }
Status cuDriverGetVersion(int* version) { return give(version, 12000); }

Status cuGetErrorString(Status status, const char** text) {
    return give(text, status == LAUNCH_FAILED ? "unspecified launch failure" : "the stand-in refused a call");
}

Status cuDeviceGetCount(int* count) { return give(count, DEVICES); }
Status cuDeviceGet(int* device, int index) { return index < DEVICES ? give(device, index) : INVALID_VALUE; }
Status cuDeviceTotalMem_v2(size_t* bytes, int) { return give(bytes, memory_bytes()); }

Status cuDeviceGetName(char* name, int room, int) {
    snprintf(name, room, "CUDA stand-in (software)");
    return SUCCESS;
}

// The second device has no memory pools, so that both ways of allocating are tested.
Status cuDeviceGetAttribute(int* value, int attribute, int device) {
    enum { MAX_GRID_DIM_X = 5, WARP_SIZE = 10, PROCESSORS = 16, EXEC_TIMEOUT = 17 };
    enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, MEMORY_POOLS_SUPPORTED = 115 };
    switch (attribute) {
        case MAX_GRID_DIM_X: return give(value, INT32_MAX);
        case WARP_SIZE: return give(value, warp_lanes());
        case EXEC_TIMEOUT: return give(value, 0);
        case PROCESSORS: return give(value, 4);
        case CAPABILITY_MAJOR: return give(value, 9);
        case CAPABILITY_MINOR: return give(value, 0);
        case MEMORY_POOLS_SUPPORTED: return give(value, device == 0);
        default: return INVALID_VALUE;
    }
}

Status cuDevicePrimaryCtxRetain(Context** context, int device) { return give(context, &contexts[device]); }
Status cuDevicePrimaryCtxRelease_v2(int) { return SUCCESS; }
Status cuCtxGetCurrent(Context** context) { return give(context, current); }
Status cuCtxSetCurrent(Context* context) { return give(&current, context); }

Status cuStreamCreate(Stream** stream, unsigned) {
    IN_CONTEXT;
    std::lock_guard lock(current->mutex);
    return give(stream, *current->streams.insert(new Stream).first);
}

Status cuStreamSynchronize(Stream* stream) { return stream->run_until(stream->end()); }

Status cuCtxSynchronize() {
    IN_CONTEXT;
    std::lock_guard lock(current->mutex);
    for (Stream* stream : current->streams) cuStreamSynchronize(stream);
    return check(current);
}

Status cuStreamDestroy_v2(Stream* stream) {
    Status status = cuStreamSynchronize(stream);
    std::lock_guard lock(stream->context->mutex);
    stream->context->streams.erase(stream);
    delete stream;
    return status;
}

Status cuEventCreate(Event** event, unsigned) { IN_CONTEXT; return give(event, new Event); }
Status cuEventRecord(Event* event, Stream* stream) { IN_CONTEXT; return event->record(stream); }
Status cuEventSynchronize(Event* event) { return event->reach(); }
// The awaited work runs at once, ahead of all else that either stream holds. So a wait that is missing shows both ways.
Status cuStreamWaitEvent(Stream*, Event* event, unsigned) { IN_CONTEXT; return event->reach(); }
Status cuEventDestroy_v2(Event* event) { delete event; return SUCCESS; }

Status cuMemHostAlloc(char** start, size_t bytes, unsigned) {
    IN_CONTEXT;
    return current->pinned.allocate(start, bytes, SIZE_MAX);
}

Status cuMemFreeHost(char* start) { IN_CONTEXT; return release(current->pinned, start); }
Status cuMemAlloc_v2(char** start, size_t bytes) {
    IN_CONTEXT;
    return current->memory.allocate(start, bytes, memory_bytes());
}

Status cuMemFree_v2(char* start) { IN_CONTEXT; return release(current->memory, start); }
Status cuMemAllocAsync(char** start, size_t bytes, Stream*) { return cuMemAlloc_v2(start, bytes); }

Status cuMemFreeAsync(char* start, Stream* stream) {
    return stream->add(stream->context->memory.forget(start), [=] { free(start); });
}

Status cuMemsetD8Async(char* start, unsigned char value, size_t bytes, Stream* stream) {
    return stream->add(stream->context->memory.holds(start, bytes), [=] {
        memset(start, value, bytes);
        Counts::of_copy(0, bytes).save();
    });
}

Status cuMemcpyHtoDAsync_v2(char* to, char* from, size_t bytes, Stream* stream) {
    return copy(stream, stream->context->memory, to, stream->context->pinned, from, bytes);
}

Status cuMemcpyDtoHAsync_v2(char* to, char* from, size_t bytes, Stream* stream) {
    return copy(stream, stream->context->pinned, to, stream->context->memory, from, bytes);
}

Status cuMemcpyDtoDAsync_v2(char* to, char* from, size_t bytes, Stream* stream) {
    return copy(stream, stream->context->memory, to, stream->context->memory, from, bytes);
}

// The image is its length and then a shared library. Each load has its own file, and so its own shared memory.
Status cuModuleLoadData(void** module, const char* image) {
    IN_CONTEXT;
    static std::atomic<size_t> loads;
    uint64_t bytes;
    memcpy(&bytes, image, sizeof bytes);
    std::string path = STAND_IN_FOLDER "/module-" + std::to_string(loads++) + "-XXXXXX";
    int file = mkstemp(path.data());
    bool written = write(file, image + sizeof bytes, bytes) == ssize_t(bytes);
    close(file);
    *module = written ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
    unlink(path.c_str());
    return *module ? SUCCESS : INVALID_IMAGE;
}

Status cuModuleGetFunction(void** entry, void* module, const char*) { return give(entry, dlsym(module, "entry")); }
Status cuModuleUnload(void* module) { IN_CONTEXT; return dlclose(module) ? INVALID_VALUE : SUCCESS; }

Status cuLaunchKernel(const Entry* entry, unsigned blocks, unsigned, unsigned, unsigned threads, unsigned, unsigned,
                      unsigned, Stream* stream, char** parameters, void**) {
    std::vector<char> arguments(parameters[0], parameters[0] + entry->argument_bytes);
    bool valid = blocks > 0 && blocks <= INT32_MAX && threads <= 1024 && arguments.size() <= 4096;
    return stream->add(valid, [=, context = stream->context] {
        if (++context->launches == setting("STAND_IN_LOSE_AT", 0)) {
            context->fault = Status(setting("STAND_IN_LOSE_WITH", LAUNCH_FAILED));
        } else if (!run(*context, *entry, arguments.data(), blocks, threads)) {
            fprintf(stderr, "CUDA stand-in: threads that must wait for each other stopped at different places\n");
            context->fault = LAUNCH_FAILED;
        }
    });
}

}
