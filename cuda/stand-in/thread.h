// What the stand-in driver and a compiled kernel know of each other.
#pragma once

struct Index { unsigned x; };

// What each lane of a warp gave to one of its operations.
struct Offers {
    unsigned words[64];
    // A bit for each lane whose word is not 0.
    unsigned long long nonzero;
};

// The thread that is running. A site is the number of a call in the kernel's source.
struct Place {
    Index thread, block, blocks;
    unsigned lanes;
    void (*barrier)(int site);
    const Offers* (*exchange)(int site, unsigned word);
};

struct Entry {
    void (*run_thread)(Place*, const void* arguments);
    unsigned long argument_bytes;
};
