// What the stand-in driver and a compiled kernel know of each other.
#pragma once

struct Index { unsigned x; };

// The thread that is running.
struct Place {
    Index thread, block;
    void (*barrier)(int site);
};

struct Entry {
    void (*run_thread)(Place*, const void* arguments);
    unsigned long argument_bytes;
};
