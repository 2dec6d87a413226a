// Counts what a launch would do on a GPU: its traffic to device memory, its barriers, and its idle lanes.
//
// The host's compiler makes a kernel report each basic block and each access to memory. A lane runs alone until it
// must wait for others, and leaves a trace. The traces of a warp are then replayed in lockstep: the lanes that are
// earliest in the code take the next step together, so those that took different branches meet again after them.
// That needs code in the order of its source, with every call inlined, which is how g++ leaves it without optimisation.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <unordered_map>
#include <vector>

// Device memory moves in aligned pieces of this many bytes.
constexpr uintptr_t SECTOR = 32;

struct Traffic {
    // The sectors that each block touches, once each, as if it had a cache of its own that never forgot.
    uint64_t moved_bytes = 0;
    // Summed over warp-wide accesses: the sectors that each touches, and the bytes of them that it uses.
    uint64_t sectors = 0, used_bytes = 0;
};

struct Counts {
    uint64_t blocks = 0;
    Traffic loads, stores;
    // Once for each block that passes one.
    uint64_t barriers = 0;
    // Summed over the basic blocks that warps run: the lanes that take part, and all the lanes.
    uint64_t busy_lanes = 0, lanes = 0;

    static const char* file() { return getenv("STAND_IN_COUNTS"); }

    // A copy or a fill, which has no blocks.
    static Counts of_copy(uint64_t read, uint64_t written) {
        auto whole = [](uint64_t bytes) { return Traffic{bytes, (bytes + SECTOR - 1) / SECTOR, bytes}; };
        return {0, whole(read), whole(written)};
    }

    void save() const {
        FILE* out = file() ? fopen(file(), "a") : nullptr;
        if (!out) return;
        const std::pair<const char*, unsigned long long> fields[] = {
            {"blocks", blocks},
            {"read_bytes", loads.moved_bytes},
            {"written_bytes", stores.moved_bytes},
            {"load_sectors", loads.sectors},
            {"load_used_bytes", loads.used_bytes},
            {"store_sectors", stores.sectors},
            {"store_used_bytes", stores.used_bytes},
            {"barriers", barriers},
            {"busy_lanes", busy_lanes},
            {"lanes", lanes},
        };
        for (auto& field : fields) fprintf(out, "%s\"%s\": %llu", &field == fields ? "{" : ", ", field.first, field.second);
        fputs("}\n", out);
        fclose(out);
    }
};

class Tracer {
public:
    enum Kind : uint8_t { LOAD, STORE, BASIC_BLOCK, LOOP_END };

    Counts counts;

    Tracer(unsigned lanes, std::function<bool(char*)> is_device_memory)
        : traces(lanes), is_device_memory(std::move(is_device_memory)) {}

    // What follows is this lane's. Its accesses to its own stack are to registers.
    void enter(unsigned lane, const void* stack, size_t bytes) {
        trace = &traces[lane];
        stack_start = uintptr_t(stack);
        stack_bytes = bytes;
    }

    void record(Kind kind, const void* code, const void* address = nullptr, size_t bytes = 0) {
        if (uintptr_t(address) - stack_start < stack_bytes) return;
        if (!trace->empty() && uintptr_t(code) <= trace->back().code) {
            uintptr_t& end = loop_ends[uintptr_t(code)];
            end = std::max(end, trace->back().code + 1);
            trace->push_back({uintptr_t(code), 0, 0, LOOP_END});
        }
        trace->push_back({uintptr_t(code), uintptr_t(address), uint32_t(bytes), kind});
    }

    // Every lane of the warp has stopped at the same site.
    void replay_warp() {
        std::vector<Lane> waiting, together;
        for (auto& trace : traces) {
            if (!trace.empty()) waiting.push_back({trace.data(), trace.data() + trace.size(), order(trace[0])});
        }
        while (!waiting.empty()) {
            auto is_earlier = [](const Lane& a, const Lane& b) { return a.order < b.order; };
            uintptr_t earliest = std::min_element(waiting.begin(), waiting.end(), is_earlier)->order;
            together.clear();
            for (Lane& lane : waiting) {
                if (lane.order != earliest) continue;
                together.push_back(lane);
                if (++lane.next != lane.end) lane.order = order(*lane.next);
            }
            auto has_ended = [](const Lane& lane) { return lane.next == lane.end; };
            waiting.erase(std::remove_if(waiting.begin(), waiting.end(), has_ended), waiting.end());
            count_step(together);
        }
        for (auto& trace : traces) trace.clear();
    }

    void end_block() {
        counts.blocks++;
        for (Kind kind : {LOAD, STORE}) {
            auto& sectors = touched[kind];
            std::sort(sectors.begin(), sectors.end());
            traffic(kind).moved_bytes += SECTOR * (std::unique(sectors.begin(), sectors.end()) - sectors.begin());
            sectors.clear();
        }
    }

private:
    struct Event {
        uintptr_t code, address;
        uint32_t bytes;
        Kind kind;
    };

    struct Lane {
        const Event *next, *end;
        uintptr_t order;
    };

    std::vector<std::vector<Event>> traces;
    std::function<bool(char*)> is_device_memory;
    std::vector<Event>* trace = nullptr;
    uintptr_t stack_start = 0, stack_bytes = 0;
    // From the start of each loop to the last place that jumps back to it. A lane waits there for the rest of its turn.
    std::unordered_map<uintptr_t, uintptr_t> loop_ends;
    // The sectors that this block has loaded and stored.
    std::vector<uintptr_t> touched[2];

    uintptr_t order(const Event& event) { return event.kind == LOOP_END ? loop_ends[event.code] : event.code; }

    Traffic& traffic(Kind kind) { return kind == LOAD ? counts.loads : counts.stores; }

    void count_step(const std::vector<Lane>& together) {
        const Event& first = *together[0].next;
        if (first.kind == BASIC_BLOCK) {
            counts.busy_lanes += together.size();
            counts.lanes += traces.size();
        } else if (first.kind != LOOP_END && is_device_memory((char*)first.address)) {
            count_access(first.kind, together);
        }
    }

    // A GPU allows only aligned accesses of up to 16 bytes, so none spans two sectors.
    void count_access(Kind kind, const std::vector<Lane>& together) {
        std::vector<std::pair<uintptr_t, uint32_t>> used;
        for (const Lane& lane : together) {
            uintptr_t sector = lane.next->address / SECTOR;
            auto known = std::find_if(used.rbegin(), used.rend(), [&](auto& other) { return other.first == sector; });
            uint32_t& bytes = known == used.rend() ? used.emplace_back(sector, 0).second : known->second;
            bytes |= ((uint64_t(1) << lane.next->bytes) - 1) << lane.next->address % SECTOR;
        }
        for (auto [sector, bytes] : used) {
            touched[kind].push_back(sector);
            traffic(kind).sectors++;
            traffic(kind).used_bytes += __builtin_popcount(bytes);
        }
    }
};

// Of the launch that this host thread is running, if it is counted.
inline thread_local Tracer* tracer = nullptr;

// What -fsanitize=thread and -fsanitize-coverage=trace-pc make a kernel call. No sanitizer's library is loaded.
extern "C" {

// A kernel also has code that runs as it is loaded.
#define RECORD(...) if (tracer) tracer->record(__VA_ARGS__)
#define CALLER __builtin_return_address(0)
#define ACCESSES(bytes)                                                                           \
    void __tsan_read##bytes(void* address) { RECORD(Tracer::LOAD, CALLER, address, bytes); }      \
    void __tsan_write##bytes(void* address) { RECORD(Tracer::STORE, CALLER, address, bytes); }

ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)
void __tsan_read_range(void* address, size_t bytes) { RECORD(Tracer::LOAD, CALLER, address, bytes); }
void __tsan_write_range(void* address, size_t bytes) { RECORD(Tracer::STORE, CALLER, address, bytes); }
void __tsan_init() {}
void __sanitizer_cov_trace_pc() { RECORD(Tracer::BASIC_BLOCK, CALLER); }

}
