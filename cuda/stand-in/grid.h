// Runs a grid on one host thread, with a fiber for each thread of a block.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <memory>
#include <vector>

#include "counts.h"
#include "thread.h"

class Grid {
public:
    // False if the threads of a block did not all meet at the same barrier, or those of a warp at the same operation.
    static bool run(const Entry& entry, const void* arguments, unsigned blocks, unsigned threads, unsigned lanes) {
        Grid& grid = current();
        grid.entry = &entry;
        grid.arguments = arguments;
        grid.place = {{0}, {0}, {blocks}, lanes, pause, exchange};
        while (grid.fibers.size() < threads) grid.fibers.emplace_back(new Fiber);
        // Blocks run last to first, so that a kernel which counts on their order fails.
        for (unsigned block = blocks; block-- > 0;) {
            grid.place.block.x = block;
            if (!grid.run_block(threads)) {
                grid.fibers.clear();
                return false;
            }
            if (tracer) tracer->end_block();
        }
        return true;
    }

private:
    static constexpr int FINISHED = -1;
    static constexpr size_t STACK_BYTES = 512 << 10;

    struct Fiber {
        void* stack = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        void* registers[5];
        bool started = false;
        ~Fiber() { munmap(stack, STACK_BYTES); }
    };

    std::vector<std::unique_ptr<Fiber>> fibers;
    void* scheduler[5];
    const Entry* entry;
    const void* arguments;
    Place place;
    int paused_at;
    // Whether that site is an operation of the warp. Lanes give to the next one while others still read the last.
    bool is_exchange;
    Offers given, taken;
    bool backwards = false;

    static Grid& current() {
        static thread_local Grid grid;
        return grid;
    }

    // The order of warps and of lanes turns around at every barrier, so that a missing one shows.
    bool run_block(unsigned threads) {
        for (unsigned warps = (threads + place.lanes - 1) / place.lanes;;) {
            backwards = !backwards;
            int site = 0;
            for (unsigned turn = 0; turn < warps; turn++) {
                unsigned first = place.lanes * (backwards ? warps - 1 - turn : turn);
                if (!run_warp(first, std::min(place.lanes, threads - first))) return false;
                if (turn > 0 && paused_at != site) return false;
                site = paused_at;
            }
            if (site == FINISHED) return true;
            if (tracer) tracer->counts.barriers++;
        }
    }

    // Runs a warp up to the next barrier.
    bool run_warp(unsigned first, unsigned lanes) {
        do {
            given.nonzero = 0;
            int site = 0;
            for (unsigned turn = 0; turn < lanes; turn++) {
                unsigned lane = backwards ? lanes - 1 - turn : turn;
                place.thread.x = first + lane;
                if (tracer) tracer->enter(lane, fibers[place.thread.x]->stack, STACK_BYTES);
                is_exchange = false;
                resume(*fibers[place.thread.x]);
                if (turn > 0 && paused_at != site) return false;
                site = paused_at;
            }
            if (tracer) tracer->replay_warp();
            if (is_exchange) taken = given;
        } while (is_exchange);
        return true;
    }

    static const Offers* exchange(int site, unsigned word) {
        Grid& grid = current();
        unsigned lane = grid.place.thread.x % grid.place.lanes;
        grid.given.words[lane] = word;
        grid.given.nonzero |= uint64_t(word != 0) << lane;
        grid.is_exchange = true;
        pause(site);
        return &grid.taken;
    }

    // swapcontext makes a system call, so it only starts a fiber. The compiler's own jumps do the rest.
    [[gnu::noinline]] void resume(Fiber& fiber) {
        if (__builtin_setjmp(scheduler)) return;
        if (fiber.started) jump(fiber.registers);
        fiber.started = true;
        ucontext_t context;
        getcontext(&context);
        context.uc_stack = {fiber.stack, 0, STACK_BYTES};
        makecontext(&context, serve, 0);
        setcontext(&context);
    }

    [[gnu::noinline]] static void pause(int site) {
        Grid& grid = current();
        grid.paused_at = site;
        if (!__builtin_setjmp(grid.fibers[grid.place.thread.x]->registers)) jump(grid.scheduler);
    }

    [[gnu::noinline]] static void jump(void** registers) { __builtin_longjmp(registers, 1); }

    static void serve() {
        for (Grid& grid = current();; pause(FINISHED)) grid.entry->run_thread(&grid.place, grid.arguments);
    }
};
