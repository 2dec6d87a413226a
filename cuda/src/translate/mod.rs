//! Translates a shader's naga IR to CUDA C++, so that no kernel is written twice. It covers the WGSL that gawky's
//! kernels use, and refuses the rest.
//!
//! A thread is a C++ struct: the module's bindings, immediates and private variables are its members, and the functions
//! its methods. Everything is inlined, so the struct exists only in registers. WGSL's guarantees are kept: integers
//! wrap, division and shifts are total, indexes are clamped, and a thread's variables start at zero.

mod expression;
mod scalar;
mod statement;
mod types;

use gawky_kernels::{Failure, Result};
use gawky_shaders::Shader;
use naga::{AddressSpace, Binding, BuiltIn, EntryPoint, TypeInner};

use self::expression::Scope;
use self::types::Types;

/// The name of the `__global__` function.
pub(crate) const ENTRY: &std::ffi::CStr = c"gawky_kernel";

/// With more than this in a block, most GPUs run out of shared memory before they run out of registers.
const LARGE_SHARED_BYTES: u32 = 20 << 10;

/// CUDA C++ for a shader, to be compiled without fast math or contraction.
///
/// The kernel's one parameter is an address and a u32 length in elements for each binding, each pair in 16 bytes,
/// and then the immediates.
pub fn translate(shader: &Shader) -> Result<String> {
    translate_module(shader).map_err(|lacking| {
        Failure::Device(format!("the kernel `{}` uses {lacking}, which has no translation to CUDA", shader.name))
    })
}

/// Text, or a description of what has no translation.
type Translated = std::result::Result<String, String>;

/// The element size of each binding, in order.
pub(crate) fn strides(shader: &Shader) -> Vec<u64> {
    let stride = |global: &naga::GlobalVariable| match shader.module.types[global.ty].inner {
        TypeInner::Array { stride, .. } => u64::from(stride),
        _ => 1,
    };
    bindings(&shader.module).into_iter().map(|(_, global)| stride(global)).collect()
}

fn bindings(module: &naga::Module) -> Vec<(naga::Handle<naga::GlobalVariable>, &naga::GlobalVariable)> {
    let mut bindings: Vec<_> = module.global_variables.iter().filter(|(_, global)| global.binding.is_some()).collect();
    bindings.sort_by_key(|(_, global)| global.binding);
    bindings
}

fn translate_module(shader: &Shader) -> Translated {
    let module = &shader.module;
    let [entry] = &module.entry_points[..] else { return Err("several entry points".into()) };
    let (types, constants) = (Types(module), Scope::of_module(shader));
    let mut text = include_str!("prelude.cu").to_owned();
    let lane = Some(Binding::BuiltIn(BuiltIn::SubgroupInvocationId));
    if entry.function.arguments.iter().any(|argument| argument.binding == lane) {
        text += include_str!("subgroups.cu");
    }
    text += &types.structs()?;

    for (handle, constant) in module.constants.iter() {
        if types.is_table(constant.ty) {
            let (ty, value) = (types.name(constant.ty)?, constants.value(constant.init)?);
            text += &format!("static __device__ const {ty} table{} = {value};\n", handle.index());
        }
    }

    text += "struct Arguments {\n";
    for (handle, global) in bindings(module) {
        text += &format!("    {} global{};\n", types.name(global.ty)?, handle.index());
    }
    text += &format!("    u32 immediates[{}];\n}};\n", shader.immediate_words().max(1));

    let (mut shared, mut members, mut start) = (String::new(), String::new(), String::new());
    for (handle, global) in module.global_variables.iter() {
        let name = format!("global{}", handle.index());
        let declaration = format!("    {} {name};\n", types.name(global.ty)?);
        let value = match global.space {
            AddressSpace::WorkGroup => {
                shared += &declaration;
                continue;
            }
            AddressSpace::Storage { .. } => format!("arguments.{name}"),
            AddressSpace::Immediate => {
                let word = |word| Ok(format!("arguments.immediates[{word}]"));
                types.compose(global.ty, &list((0..shader.immediate_words()).map(word))?)?
            }
            AddressSpace::Private => global.init.map_or(Ok("{}".into()), |init| constants.value(init))?,
            space => return Err(format!("the address space {space:?}")),
        };
        members += &declaration;
        start += &format!("    thread.{name} = {value};\n");
    }
    if !shared.is_empty() {
        text += &format!("struct Shared {{\n{shared}}};\n__shared__ Shared shared;\n");
    }

    text += &format!("struct Thread {{\n{members}");
    for (handle, function) in module.functions.iter() {
        let scope = Scope::of_function(shader, function, &shader.info[handle]);
        text += &statement::function(scope, function, &function_name(module, handle))?;
    }
    let scope = Scope::of_function(shader, &entry.function, shader.info.get_entry_point(0));
    text += &statement::function(scope, &entry.function, "run")?;
    Ok(text + "};\n" + &kernel(module, entry, &start)?)
}

fn kernel(module: &naga::Module, entry: &EntryPoint, start: &str) -> Translated {
    let [threads, 1, 1] = entry.workgroup_size else { return Err("a workgroup of several dimensions".into()) };
    let built_in = |argument: &naga::FunctionArgument| {
        Ok(match argument.binding {
            Some(Binding::BuiltIn(BuiltIn::LocalInvocationIndex)) => "threadIdx.x".into(),
            Some(Binding::BuiltIn(BuiltIn::WorkGroupId)) => "{{blockIdx.x, 0, 0}}".into(),
            Some(Binding::BuiltIn(BuiltIn::SubgroupSize)) => "WARP_LANES".into(),
            Some(Binding::BuiltIn(BuiltIn::SubgroupInvocationId)) => "threadIdx.x % WARP_LANES".into(),
            Some(Binding::BuiltIn(BuiltIn::SubgroupId)) => "threadIdx.x / WARP_LANES".into(),
            Some(Binding::BuiltIn(BuiltIn::NumSubgroups)) => format!("{threads} / WARP_LANES"),
            ref other => return Err(format!("the input {other:?}")),
        })
    };
    // NVRTC may spill a register to make room for one more block, unless it is told that one is enough.
    let shared = module.global_variables.iter().filter(|(_, global)| global.space == AddressSpace::WorkGroup);
    let shared_bytes: u32 = shared.map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx())).sum();
    let blocks = if shared_bytes > LARGE_SHARED_BYTES { ", 1" } else { "" };
    let (name, inputs) = (ENTRY.to_string_lossy(), list(entry.function.arguments.iter().map(built_in))?);
    Ok(format!(
        "extern \"C\" __global__ void __launch_bounds__({threads}{blocks}) {name}(Arguments arguments) {{\n    \
         Thread thread;\n{start}    thread.run({inputs});\n}}\n"
    ))
}

/// The number keeps it apart from C++'s keywords and CUDA's functions.
fn function_name(module: &naga::Module, function: naga::Handle<naga::Function>) -> String {
    let name = module.functions[function].name.as_deref().filter(|name| name.is_ascii()).unwrap_or("function");
    format!("{name}_{}", function.index())
}

fn list(items: impl IntoIterator<Item = Translated>) -> Translated {
    Ok(items.into_iter().collect::<std::result::Result<Vec<_>, _>>()?.join(", "))
}
