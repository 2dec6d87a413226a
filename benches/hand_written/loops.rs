//! Runs the ADL queries as hand-written CUDA, one launch each. Their source is `race/queries/loops.cu`.

use std::error::Error;

use gawky::{Array, Axis, DType, s};
use gawky_cuda::CudaDriver;
use gawky_shaders::{Allocation, Binding, Driver, Launch, Program};

pub type Fallible<T> = Result<T, Box<dyn Error>>;

const LEPTON: &[&str] = &["pt", "eta", "phi", "mass", "charge"];
const DIRECTION: &[&str] = &["pt", "eta", "phi"];

/// The fields that each query's kernel takes, in order. Offsets come before those of each collection but MET.
const COLUMNS: [&[(&str, &[&str])]; 8] = [
    &[("MET", &["pt"])],
    &[("Jet", &["pt"])],
    &[("Jet", &["pt", "eta"])],
    &[("MET", &["pt"]), ("Jet", &["pt"])],
    &[("MET", &["pt"]), ("Muon", LEPTON)],
    &[("Jet", &["pt", "eta", "phi", "mass", "btag"])],
    &[("Jet", DIRECTION), ("Electron", DIRECTION), ("Muon", DIRECTION)],
    &[("MET", &["pt", "phi"]), ("Electron", LEPTON), ("Muon", LEPTON)],
];

const THREADS: u32 = 256;

/// The kernels fill two rows of this many counts, of which a histogram uses the first 102.
const ROW: usize = 128;
const SLOTS: usize = 102;

/// A query's kernel, with its columns on the device.
pub struct HandWritten<'a> {
    driver: &'a CudaDriver,
    program: Program,
    /// The histograms, and then the columns, with their bytes.
    buffers: Vec<(Allocation, u64)>,
    events: u32,
}

impl HandWritten<'_> {
    pub fn new<'a>(driver: &'a CudaDriver, source: &str, query: usize, events: &Array) -> Fallible<HandWritten<'a>> {
        let mut columns: Vec<(&str, Vec<u32>)> = vec![("u64", vec![0; 4 * ROW])];
        for &(collection, fields) in COLUMNS[query - 1] {
            if collection != "MET" {
                let ends = events.field(collection).num(1).cumsum(0).values_astype(DType::UInt32).to_vec::<u32>()?;
                columns.push(("u32", [0].into_iter().chain(ends).collect()));
            }
            for &field in fields {
                let values = events.slice(s![collection, field]).flatten(Axis::All);
                columns.push(match field {
                    "charge" => ("int", bytemuck::cast_vec(values.to_vec::<i32>()?)),
                    _ => ("float", bytemuck::cast_vec(values.to_vec::<f32>()?)),
                });
            }
        }
        let types: Vec<&str> = columns.iter().map(|(element, _)| *element).collect();
        // SAFETY: the entry point has the layout that the driver gives, and the kernel stays inside valid offsets.
        let program = unsafe { driver.compile_cuda(&with_entry_point(source, query, &types), THREADS, types.len())? };
        let upload = |(_, words): &(_, Vec<u32>)| -> Fallible<_> {
            let bytes: &[u8] = bytemuck::cast_slice(words);
            let allocation = driver.allocate(bytes.len() as u64)?;
            driver.write(&allocation, 0, bytes)?;
            Ok((allocation, bytes.len() as u64))
        };
        let buffers = columns.iter().map(upload).collect::<Fallible<_>>()?;
        Ok(HandWritten { driver, program, buffers, events: events.len()?.try_into()? })
    }

    /// The counts of two histograms. All queries but the sixth leave the second empty.
    pub fn run(&self, workgroups: u32) -> Fallible<Vec<Vec<i64>>> {
        let (histograms, bytes) = &self.buffers[0];
        self.driver.clear(histograms, 0..*bytes)?;
        let bindings: Vec<_> =
            self.buffers.iter().map(|(allocation, bytes)| Binding { allocation, range: 0..*bytes }).collect();
        let immediates = &[self.events];
        self.driver.launch(&Launch { program: &self.program, bindings: &bindings, immediates, workgroups })?;
        let mut counts = [0i64; 2 * ROW];
        self.driver.read(&mut [(histograms, 0, bytemuck::cast_slice_mut(&mut counts))])?;
        Ok(counts.chunks(ROW).map(|row| row[..SLOTS].to_vec()).collect())
    }
}

/// The driver launches a kernel with one parameter, so a query's own kernel is inlined into one of that form.
fn with_entry_point(source: &str, query: usize, types: &[&str]) -> String {
    let kernel = format!("extern \"C\" __global__ void __launch_bounds__({THREADS})");
    let functions = source.replace(&kernel, "__device__ __forceinline__ void");
    let buffer = |(place, element)| format!(", ({element}*)arguments.buffers[{place}].start");
    let buffers: String = types.iter().enumerate().map(buffer).collect();
    let count = types.len();
    format!(
        "#ifdef STAND_IN\n#include \"toolkit.h\"\n#endif\n{functions}
        struct Arguments {{ struct {{ void* start; u32 length; }} buffers[{count}]; u32 events; }};
        {kernel} gawky_kernel(Arguments arguments) {{ q{query}(arguments.events{buffers}); }}\n"
    )
}
