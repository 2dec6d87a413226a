//! Every primitive and the common operations, on each device, for each shape of list and each float type.
//!
//! `cargo bench --bench operations -- cpu/sum` runs some of them.

#[path = "../src/bin/gawky/bench/workloads.rs"]
mod workloads;

use std::cell::LazyCell;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use gawky::Device;
use workloads::{DISTRIBUTIONS, DTYPES, WORKLOADS};

const ELEMENTS: usize = 4_000_000;

fn operations(criterion: &mut Criterion) {
    for device in Device::all() {
        let mut group =
            criterion.benchmark_group(format!("{device}{}", if device.is_software() { " (software)" } else { "" }));
        group.sample_size(10);
        for workload in &WORKLOADS {
            for (lists, dtype) in DISTRIBUTIONS.into_iter().flat_map(|lists| DTYPES.map(|dtype| (lists, dtype))) {
                let elements = workload.elements(lists, ELEMENTS);
                // Made only if the filter picks this benchmark.
                let input = LazyCell::new(|| {
                    assert!(workload.is_right(lists, dtype, &device).unwrap(), "the answer is wrong");
                    lists.input(elements, dtype).unwrap().to_device(&device)
                });
                group.throughput(Throughput::Elements(elements as u64));
                group.bench_function(format!("{}/{}/{dtype}", workload.name, lists.name), |bencher| {
                    let input = &*input;
                    bencher.iter(|| workload.run(input).unwrap());
                });
            }
        }
    }
}

criterion_group!(benches, operations);
criterion_main!(benches);
