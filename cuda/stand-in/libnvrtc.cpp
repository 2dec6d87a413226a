// A stand-in for NVRTC, for tests only: the host's compiler builds each kernel as a shared library.
//
// Every source is kept in the folder `kernels`, for the real NVRTC to check.
// STAND_IN_FLAGS adds to the compiler's flags, as in -O2 for a long run.

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

enum Status { SUCCESS = 0, COMPILATION = 6 };

struct Program {
    std::string source, image, log;
};

static std::string take_file(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    unlink(path.c_str());
    return text.str();
}

extern "C" {

// No real NVRTC has this version, so the two never share a cache entry.
Status nvrtcVersion(int* major, int* minor) { *major = 12; *minor = 999; return SUCCESS; }
Status nvrtcGetNumSupportedArchs(int* count) { *count = 1; return SUCCESS; }
Status nvrtcGetSupportedArchs(int* architectures) { *architectures = 90; return SUCCESS; }

Status nvrtcCreateProgram(Program** program, const char* source, const char*, int, const char**, const char**) {
    *program = new Program{source, "", ""};
    return SUCCESS;
}

Status nvrtcDestroyProgram(Program** program) { delete *program; return SUCCESS; }

Status nvrtcCompileProgram(Program* program, int, const char**) {
    std::string scratch = STAND_IN_FOLDER "/build-XXXXXX";
    close(mkstemp(scratch.data()));
    std::ofstream(scratch) << program->source;
    std::string command =
        "echo EXPORT_KERNEL | g++ -x c++ -std=c++17 -pipe -w -shared -fPIC -nostdlib -fvisibility=hidden"
        " -fno-exceptions -fno-asynchronous-unwind-tables -fno-gnu-unique -fno-strict-aliasing -ffp-contract=off"
        " $STAND_IN_FLAGS -include '" STAND_IN_FOLDER "/kernel.h' -include '" + scratch + "' -"
        " -o '" + scratch + ".so' 2>'" + scratch + ".log'";
    bool built = system(command.c_str()) == 0;

    std::string kept = STAND_IN_FOLDER "/kernels/" + std::to_string(std::hash<std::string>()(program->source)) + ".cu";
    rename(scratch.c_str(), kept.c_str());
    program->log = kept + "\n" + take_file(scratch + ".log");
    std::string library = take_file(scratch + ".so");
    uint64_t bytes = library.size();
    program->image = std::string((const char*)&bytes, sizeof bytes) + library;
    return built ? SUCCESS : COMPILATION;
}

Status nvrtcGetCUBINSize(Program* program, size_t* bytes) { *bytes = program->image.size(); return SUCCESS; }
Status nvrtcGetCUBIN(Program* program, char* out) { program->image.copy(out, program->image.size()); return SUCCESS; }
Status nvrtcGetProgramLogSize(Program* program, size_t* bytes) { *bytes = program->log.size() + 1; return SUCCESS; }
Status nvrtcGetProgramLog(Program* program, char* out) { strcpy(out, program->log.c_str()); return SUCCESS; }

}
