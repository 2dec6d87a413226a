//! Programs as text, for `explain`.

use gawky_kernels::Kernel;

use super::{Action, Home, NodeId, Pass, PlaceId, Program, Work};

impl Program {
    /// A piece runs the whole program while its columns are in the cache, so it counts as one kernel.
    pub fn describe(&self) -> Vec<Kernel> {
        let passes = self.steps.iter().filter(|step| matches!(step.action, Action::Pass(_))).count();
        let summary = format!("{passes} fused loops and {} other steps on each morsel", self.steps.len() - passes);
        let mut lines: Vec<String> = self.inputs.iter().map(|&id| self.line(&format!("c{id}"), id, [])).collect();
        for step in &self.steps {
            match &step.action {
                Action::Whole(id, _) => {
                    lines.push(format!("{} on {}", self.line(&format!("c{id}"), *id, []), self.nodes[*id].domain));
                }
                Action::Pass(pass) => self.describe_pass(pass, &mut lines),
            }
        }
        vec![Kernel { summary, source: lines.join("\n") + "\n" }]
    }

    fn describe_pass(&self, pass: &Pass, lines: &mut Vec<String>) {
        let name = |&place: &PlaceId| match pass.places[place].home {
            Home::Register => format!("r{place}"),
            Home::Span => format!("s{place}"),
            Home::Column(node) => format!("c{node}"),
        };
        lines.push(format!("for each {} of {}:", pass.tile, pass.domain));
        for instruction in pass.constants.iter().chain(&pass.instructions) {
            let operands = instruction.operands.iter().flatten().take(self.nodes[instruction.node].each.len());
            lines.push(format!("    {}", self.line(&name(&instruction.out), instruction.node, operands.map(name))));
        }
        for drain in &pass.drains {
            let line = self.line(&format!("c{}", drain.node), drain.node, drain.operands.iter().map(name));
            lines.push(format!("    {line}"));
        }
    }

    fn line(&self, out: &str, id: NodeId, each: impl IntoIterator<Item = String>) -> String {
        let node = &self.nodes[id];
        let work = match node.work {
            Work::Input(input) => input.to_string(),
            Work::Map(map) => format!("{map:?}"),
            Work::Sink(sink) => format!("{sink:?}"),
            Work::Whole(whole) => format!("{whole:?}"),
        };
        let operands = node.whole.iter().map(|column| format!("c{column}")).chain(each);
        operands.fold(format!("{out}: {} = {}", node.dtype, work.to_lowercase()), |line, operand| line + " " + &operand)
    }
}
