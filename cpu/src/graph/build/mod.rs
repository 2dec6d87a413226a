//! Translates a stage into a graph. The other files are the methods of one builder.

mod bytes;
mod gathers;
mod outputs;
mod predicates;
mod runs;
mod values;

use gawky_kernels::{Result, Stage};
use rustc_hash::FxHashMap;

use self::predicates::ByteTable;
use super::node::{Graph, Node, NodeId};

impl Graph {
    pub fn new(stage: &Stage) -> Result<Graph> {
        let mut builder = Builder {
            stage,
            nodes: Vec::new(),
            known: FxHashMap::default(),
            values: Vec::new(),
            byte_tables: FxHashMap::default(),
            openers: vec![None; stage.domains.len()],
        };
        for value in &stage.values {
            let node = builder.value(value)?;
            builder.values.push(node);
        }
        let operands: Vec<_> = stage.outputs.iter().map(|output| builder.output_operands(output)).collect();
        let sinks = stage.outputs.iter().zip(operands);
        let outputs = sinks.map(|(output, (domain, operands))| builder.output(output, domain, &operands)).collect();
        Ok(Graph { nodes: builder.nodes, outputs, openers: builder.openers.into_iter().map(Option::flatten).collect() })
    }
}

struct Builder<'a> {
    stage: &'a Stage,
    nodes: Vec<Node>,
    known: FxHashMap<Node, NodeId>,
    values: Vec<NodeId>,
    byte_tables: FxHashMap<NodeId, ByteTable>,
    openers: Vec<Option<Option<NodeId>>>,
}
