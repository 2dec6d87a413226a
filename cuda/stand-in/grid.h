// Runs a grid on one host thread, with a fiber for each thread of a block.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <memory>
#include <vector>

#include "thread.h"

class Grid {
public:
    // False if the threads of a block did not all meet at the same barrier.
    static bool run(const Entry& entry, const void* arguments, unsigned blocks, unsigned threads) {
        Grid& grid = current();
        grid.entry = &entry;
        grid.arguments = arguments;
        grid.place = {{0}, {0}, pause};
        while (grid.fibers.size() < threads) grid.fibers.emplace_back(new Fiber);
        // Blocks run last to first, so that a kernel which counts on their order fails.
        for (unsigned block = blocks; block-- > 0;) {
            grid.place.block.x = block;
            if (!grid.run_block(threads)) {
                grid.fibers.clear();
                return false;
            }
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
    bool backwards = false;

    static Grid& current() {
        static thread_local Grid grid;
        return grid;
    }

    // The threads' order turns around at every barrier, so that a missing one shows.
    bool run_block(unsigned threads) {
        for (;;) {
            backwards = !backwards;
            int site = 0;
            for (unsigned turn = 0; turn < threads; turn++) {
                place.thread.x = backwards ? threads - 1 - turn : turn;
                resume(*fibers[place.thread.x]);
                if (turn > 0 && paused_at != site) return false;
                site = paused_at;
            }
            if (site == FINISHED) return true;
        }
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
