//! Broadcasting the operands of an operation.

use super::Shaped;
use crate::error::{Result, fail};
use crate::layout::{Broadcaster, Layout, Level, Visit};

impl Broadcaster<'_> {
    /// [`Broadcaster::apply`] for an operation's operands. The results are scalars if all operands are.
    pub fn many(&self, operands: &[Shaped], visit: Visit) -> Result<Vec<Shaped>> {
        if operands.is_empty() {
            fail!(Value, "needs at least one array");
        }
        let scalar = operands.iter().all(|operand| operand.scalar);
        let inputs: Vec<_> = operands.iter().map(|operand| (&operand.layout, operand.scalar)).collect();
        Ok(self.apply(&inputs, visit)?.into_iter().map(|layout| Shaped { layout, scalar }).collect())
    }

    /// [`Broadcaster::many`] with one result.
    pub fn one(&self, operands: &[Shaped], visit: impl Fn(&Level) -> Result<Option<Layout>>) -> Result<Shaped> {
        Ok(self.many(operands, &|level| Ok(visit(level)?.map(|result| vec![result])))?.remove(0))
    }
}
