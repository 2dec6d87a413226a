// Compiles HLSL files with Microsoft's dxcompiler.dll, with the options that wgpu gives it.
// Usage: dxc.exe FILE... It prints the name of each file that compiles, and the errors of the others.
//
// MinGW has no dxcapi.h, so the few methods that this calls are declared here, at their places in their interfaces.

#include <stdio.h>
#include <stdlib.h>

#define COBJMACROS
#include <d3dcommon.h>

typedef struct {
    const void *text;
    SIZE_T bytes;
    UINT code_page;
} Source;

// IDxcOperationResult.
typedef struct Outcome {
    const struct {
        void *query_interface, *add_reference;
        ULONG (*release)(struct Outcome *);
        HRESULT (*get_status)(struct Outcome *, HRESULT *);
        void *get_result;
        HRESULT (*get_error_buffer)(struct Outcome *, ID3DBlob **);
    } *methods;
} Outcome;

// IDxcCompiler3.
typedef struct Compiler {
    const struct {
        void *query_interface, *add_reference, *release;
        HRESULT (*compile)(struct Compiler *, const Source *, LPCWSTR *, UINT32, void *includes, REFIID, Outcome **);
    } *methods;
} Compiler;

static const GUID COMPILER_CLASS = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID COMPILER_INTERFACE = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID RESULT_INTERFACE = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};

static void require(BOOL holds, const char *failure, const char *subject) {
    if (!holds) {
        fprintf(stderr, "%s %s\n", failure, subject);
        exit(2);
    }
}

static BOOL compiles(Compiler *compiler, const char *path) {
    static char text[16 << 20];
    FILE *file = fopen(path, "rb");
    require(file != NULL, "cannot open", path);
    Source source = {text, fread(text, 1, sizeof text, file), CP_UTF8};
    require(feof(file), "cannot read all of", path);
    fclose(file);

    LPCWSTR options[] = {L"-E", L"main", L"-T", L"cs_6_0", L"-HV", L"2018", L"-no-warnings", L"-Ges"};
    Outcome *outcome;
    HRESULT status = compiler->methods->compile(compiler, &source, options, ARRAYSIZE(options), NULL, &RESULT_INTERFACE, &outcome);
    require(SUCCEEDED(status) && SUCCEEDED(outcome->methods->get_status(outcome, &status)), "DXC breaks on", path);

    ID3DBlob *errors;
    if (FAILED(status) && SUCCEEDED(outcome->methods->get_error_buffer(outcome, &errors))) {
        fprintf(stderr, "%s: %.*s\n", path, (int)ID3D10Blob_GetBufferSize(errors), (char *)ID3D10Blob_GetBufferPointer(errors));
        ID3D10Blob_Release(errors);
    }
    outcome->methods->release(outcome);
    return SUCCEEDED(status);
}

int main(int count, char **arguments) {
    typedef HRESULT Create(REFCLSID, REFIID, Compiler **);
    Create *create = (Create *)(void *)GetProcAddress(LoadLibraryA("dxcompiler.dll"), "DxcCreateInstance");
    Compiler *compiler;
    require(create && SUCCEEDED(create(&COMPILER_CLASS, &COMPILER_INTERFACE, &compiler)), "cannot load", "dxcompiler.dll");

    int failed = 0;
    for (int place = 1; place < count; place++) {
        if (compiles(compiler, arguments[place])) {
            puts(arguments[place]);
        } else {
            failed = 1;
        }
    }
    return failed;
}
