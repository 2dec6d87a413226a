//! Programs as text, for `explain`.

use gawky_kernels::Kernel;

use super::pass::{LocationId, Pass, Storage};
use super::program::{Action, Program};
use super::select::Code;
use crate::graph::{Map, NodeId, Work};

impl Program {
    /// A piece runs the whole program while its columns are in the cache, so it counts as one kernel.
    pub fn describe(&self) -> Vec<Kernel> {
        let passes = self.steps.iter().filter(|step| matches!(step.action, Action::Pass(..))).count();
        let summary = format!("{passes} fused loops and {} other steps on each morsel", self.steps.len() - passes);
        let mut lines: Vec<String> = self.inputs.iter().map(|&id| self.line(&format!("c{id}"), id, [])).collect();
        for step in &self.steps {
            match &step.action {
                Action::Whole(id, _) => {
                    lines.push(format!("{} on {}", self.line(&format!("c{id}"), *id, []), self.nodes[*id].domain));
                }
                Action::Pass(passes) => match &passes.tuples {
                    Some(tuples) => self.describe_pass(&tuples.pass, ", a list in each lane", &mut lines),
                    None => self.describe_pass(&passes.by_positions, "", &mut lines),
                },
            }
        }
        vec![Kernel { summary, source: lines.join("\n") + "\n" }]
    }

    fn describe_pass(&self, pass: &Pass, manner: &str, lines: &mut Vec<String>) {
        let name = |&location: &LocationId| match pass.locations[location].storage {
            Storage::Tile | Storage::Vectors => format!("r{location}"),
            Storage::Span => format!("s{location}"),
            Storage::Column(node) => format!("c{node}"),
        };
        lines.push(format!("for each {} of {}{manner}:", pass.tile, pass.domain));
        for instruction in pass.constants.iter().chain(&pass.instructions) {
            let out = instruction.outs.iter().map(name).collect::<Vec<_>>().join(", ");
            let (node, operands) = (&self.nodes[instruction.node], instruction.operands.iter().map(name));
            let line = match &instruction.code {
                Code::Lookup(_, terms) => {
                    let row = |slot: Option<u32>| slot.map_or("list".into(), |slot| format!("slot {slot}"));
                    let terms: Vec<_> =
                        terms.iter().map(|term| format!("t{}[{}]", term.table, row(term.slot))).collect();
                    format!("{out}: {} = {}", node.dtype, terms.join(" + "))
                }
                Code::Native(native) => {
                    let maps: Vec<String> = native.members.iter().map(|&member| self.work(member)).collect();
                    operands.fold(format!("{out} = native({})", maps.join(" ")), |line, operand| line + " " + &operand)
                }
                Code::Bundle(members) => {
                    let whole = members[1..].iter().flat_map(|&member| &self.nodes[member].whole[..1]);
                    let others = whole.filter(|&&column| column != node.whole[0]).map(|column| format!("c{column}"));
                    self.line(&out, instruction.node, others.chain(operands))
                }
                Code::TakeWithin(_) => self.line(&out, instruction.node, operands) + " (guessed to be in range)",
                Code::Deposit(_) => self.line(&format!("c{}", instruction.node), instruction.node, operands),
                _ => self.line(&out, instruction.node, operands),
            };
            lines.push(format!("    {line}"));
        }
        for sink in &pass.sinks {
            let line = self.line(&format!("c{}", sink.node), sink.node, sink.operands.iter().map(name));
            lines.push(format!("    {line}"));
        }
    }

    fn line(&self, out: &str, id: NodeId, each: impl IntoIterator<Item = String>) -> String {
        let node = &self.nodes[id];
        let operands = node.whole.iter().map(|column| format!("c{column}")).chain(each);
        operands.fold(format!("{out}: {} = {}", node.dtype, self.work(id)), |line, operand| line + " " + &operand)
    }

    fn work(&self, id: NodeId) -> String {
        let work = match self.nodes[id].work {
            Work::Input(input) => input.to_string(),
            Work::Map(Map::Unary(op)) => format!("{op:?}"),
            Work::Map(Map::Binary(op)) => format!("{op:?}"),
            Work::Map(Map::Const(constant)) => constant.to_string(),
            Work::Map(Map::Param(param)) => param.to_string(),
            Work::Map(map) => format!("{map:?}"),
            Work::Sink(sink) => format!("{sink:?}"),
            Work::Whole(whole) => format!("{whole:?}"),
        };
        work.to_lowercase()
    }
}
