//! *Tuple lanes*: reducing combinations with one list in each SIMD lane.
//!
//! Lists are sorted by length and taken sixteen at a time, as a *group*. In lexicographic order, the tuples of a list
//! of `m` items are the last tuples of a longer one, over its last `m` items. So with a group's lists aligned at their
//! ends, all lanes are at the same tuple. Here are the pairs of three lists, `abcd`, `xyz` and `pq`:
//!
//! ```text
//!   a table of items                 the cells of the group
//!
//!          lane 0  1  2              rows    lane 0   1   2
//!   row 0       a  .  .              0 1         ab   .   .
//!   row 1       b  x  .              0 2         ac   .   .
//!   row 2       c  y  p              0 3         ad   .   .
//!   row 3       d  z  q              1 2         bc   xy  .
//!                                    1 3         bd   xz  .
//!                                    2 3         cd   yz  pq
//!                                                --   --  --   each lane folds its own column
//! ```
//!
//! A *table* is a column, transposed so that a *row* has an element for each lane. A *cell* is one tuple of every lane.
//! Gathering a tuple's member is then a *lookup*, which loads a row, and a reduction needs no work across lanes. A lane
//! whose list has not begun (`.`) computes on any numbers, and is masked. The reverse of a gather, in a gradient, is a
//! *deposit*: it adds a cell to a row.
//!
//! `plan` decides whether a pass can run so, `groups` arranges the lists, `tables` makes and reads the tables, and
//! `folds` reduces the cells. `run::tuple_pass` drives them.

pub mod folds;
mod groups;
mod plan;
pub mod tables;

pub use self::groups::{Batch, CELLS_IN_BATCH, Grouping};
pub use self::plan::{Table, TuplePlan};
