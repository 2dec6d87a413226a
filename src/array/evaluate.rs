//! Everything that runs a plan.

use std::sync::Arc;

use super::{Array, Shaped, State};
use crate::device::{Device, Stored};
use crate::error::{Call, Result};
use crate::layout::{Encoded, Host, Layout, Packing};
use crate::plan::{self, Checks, Explain, Source, Trace, Wanted};
use crate::types::{DType, Type, TypeKind};

/// Evaluates several arrays in one pass, so that the work that they share is done once.
///
/// ```
/// let x = gawky::Array::from(vec![1.0, 2.0, 3.0]);
/// let evaluated = gawky::eval([&x.num(0), &x])?;
/// assert_eq!(evaluated[0].item::<i64>()?, 3);
/// # Ok::<(), gawky::Error>(())
/// ```
#[track_caller]
pub fn eval(arrays: impl IntoIterator<Item = impl Into<Array>>) -> Result<Vec<Array>> {
    let call = Call::here("eval");
    let arrays: Vec<Array> = arrays.into_iter().map(Into::into).collect();
    let placed = store(&arrays, Packing::Shared, false, Columns::All)
        .and_then(|stored| stored.iter().try_for_each(|(state, encoded)| place(encoded, &state.device)));
    placed.map(|()| arrays).map_err(|error| error.during(call))
}

/// Which of a file's unread columns are read.
#[derive(Clone, Copy, PartialEq)]
enum Columns {
    /// Those that the plan computes from.
    Used,
    /// Also those that pass into the result. They come first, so that no other is read just for shared offsets.
    All,
}

/// Computes the arrays in one plan for each device, and gives each its stored state.
fn store(
    arrays: &[Array],
    packing: Packing,
    to_host: bool,
    columns: Columns,
) -> Result<Vec<(State, Arc<Encoded<Source>>)>> {
    let states = arrays.iter().map(Array::state).collect::<Result<Vec<_>>>()?;
    let mut pending: Vec<usize> = (0..states.len()).collect();
    let mut stored = vec![None; states.len()];
    while let Some(device) = pending.first().map(|&first| &states[first].device) {
        let together: Vec<usize> = pending.extract_if(.., |&mut array| states[array].device == *device).collect();
        let checks = Checks::merged(together.iter().map(|&array| &states[array].checks));
        let exports: Vec<_> = together.iter().map(|&array| states[array].value.layout.export(packing)).collect();
        let wanted: Vec<Wanted> = exports.iter().flat_map(Encoded::all).cloned().collect();
        if columns == Columns::All {
            let is_kept = |wanted: &&Wanted| matches!(wanted, Wanted::Kept(_));
            Source::load_all(wanted.iter().filter(is_kept).filter_map(Wanted::source))?;
        }
        let mut sources = plan::evaluate(device, &checks, &wanted, to_host)?.into_iter();
        for (array, export) in together.into_iter().zip(exports) {
            let encoded = Arc::new(export.filled(&mut sources));
            let is_traced = states[array].is_traced();
            let is_checkpoint = is_traced && states[array].is_too_deep();
            if is_checkpoint {
                export.all().into_iter().zip(encoded.all()).for_each(|(wanted, it)| plan::checkpoint(wanted, it));
            }
            let value = Shaped { layout: Layout::decode(&encoded), ..states[array].value };
            let state = State { value, device: device.clone(), checks: Checks::default() };
            if !is_traced || is_checkpoint {
                arrays[array].replace_state(state.clone());
            }
            stored[array] = Some((state, encoded));
        }
    }
    Ok(stored.into_iter().flatten().collect())
}

/// Loads every buffer, and copies it to a GPU if that has room.
fn place(encoded: &Encoded<Source>, device: &Device) -> Result<()> {
    Source::load_all(encoded.all())?;
    let buffers = Source::load_all(encoded.nodes().into_iter().flat_map(|node| &node.buffers))?;
    Stored::place(&buffers, device, &device.shared_turn()).map(drop)
}

impl State {
    /// Whether it is being differentiated. It then keeps its plan, until that is too deep.
    fn is_traced(&self) -> bool {
        let computed = |wanted| if let Wanted::Elements(node) = wanted { Some(node) } else { None };
        Trace::follows(|| self.wanted().into_iter().filter_map(computed))
    }

    fn wanted(&self) -> Vec<Wanted> {
        self.value.layout.export(Packing::Shared).all().into_iter().cloned().collect()
    }
}

impl Array {
    /// Computes it now, and keeps the result on its device. Later operations start from that result.
    #[track_caller]
    pub fn eval(&self) -> Result<Array> {
        Ok(eval([self])?.remove(0))
    }

    /// The same array on another device, where what is computed from it will run and stay.
    ///
    /// Pending operations run first, on the old device. Columns that a file has yet to give move when they are read.
    ///
    /// ```
    /// use gawky::{Array, Device};
    ///
    /// let x = Array::from(vec![1, 2, 3]).to_device(&Device::best());
    /// assert_eq!(x.device()?, Device::best());
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn to_device(&self, device: &Device) -> Array {
        let call = Call::here("to_device");
        Array::new(self.moved(device).map_err(|error| error.during(call)))
    }

    fn moved(&self, device: &Device) -> Result<State> {
        let state = self.state()?;
        if state.device == *device || state.is_traced() {
            return Ok(State { device: device.clone(), ..state });
        }
        let (state, encoded) =
            store(std::slice::from_ref(self), Packing::Shared, !device.is_gpu(), Columns::Used)?.remove(0);
        let loaded = |source: &Source| source.loaded().cloned();
        let buffers: Vec<Stored> =
            encoded.nodes().into_iter().flat_map(|node| &node.buffers).filter_map(loaded).collect();
        Stored::place(&buffers, device, &device.shared_turn())?;
        Ok(State { device: device.clone(), ..state })
    }

    /// The number of items. It computes only what that needs, and the checks.
    #[track_caller]
    pub fn len(&self) -> Result<usize> {
        let call = Call::here("len");
        let State { value, device, checks } = self.state()?;
        call.blame(value.array().and_then(|layout| plan::length(&device, &checks, layout.domain())))
    }

    /// Whether it has no items.
    #[track_caller]
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.len()? == 0)
    }

    /// Its type, which starts with its length, like `ak.type`: `3 * var * float64`. A scalar has its item's type.
    #[track_caller]
    pub fn array_type(&self) -> Result<Type> {
        let item = self.item_type()?;
        Ok(if self.is_scalar()? { item } else { TypeKind::List { size: Some(self.len()?), item: item.into() }.into() })
    }

    /// The type of each item, such as `var * float64`. It runs nothing.
    pub fn item_type(&self) -> Result<Type> {
        Ok(self.state()?.value.layout.item_type())
    }

    /// The dtype of its numbers, below any lists and options. Records, strings and unions have none. It runs nothing.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from_json("[[1.5, null], []]")?.dtype()?, Some(gawky::DType::Float64));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn dtype(&self) -> Result<Option<DType>> {
        Ok(self.item_type()?.innermost_dtype())
    }

    /// The stages and kernels that evaluating it would run. It runs nothing.
    pub fn explain(&self) -> Result<Explain> {
        let state = self.state()?;
        Explain::new(&state.device, &state.checks, &state.wanted())
    }

    /// Reads the columns that its pending operations need, and copies them to its device. It computes nothing, so
    /// the next evaluation's time is free of I/O and transfers.
    #[track_caller]
    pub fn preload(&self) -> Result<()> {
        let call = Call::here("preload");
        let state = self.state()?;
        plan::preload(&state.device, &state.checks, &state.wanted()).map_err(|error| error.during(call))
    }

    /// Tells gawky that another library may write to the memory that this array shares with it. Nothing computed from
    /// it is then [kept](Device::set_kept_budget) for later evaluations, which would not see the change.
    /// [`Array::from_dlpack`] does this itself, unless the tensor is known not to change.
    pub fn set_volatile(&self) -> Result<()> {
        self.state()?.wanted().iter().filter_map(Wanted::source).for_each(Source::set_volatile);
        Ok(())
    }

    /// How it is stored, as text: its tree of nodes, with each buffer's dtype, length and device. It runs nothing.
    pub fn layout_dump(&self) -> Result<String> {
        let state = self.state()?;
        Ok(state.value.layout.dump(&state.device))
    }

    /// Runs its plan, without reading the columns that the plan does not touch.
    pub(super) fn computed(&self) -> Result<State> {
        match self.state()? {
            traced if traced.is_traced() && !traced.is_too_deep() => Ok(traced),
            _ => Ok(store(std::slice::from_ref(self), Packing::Shared, false, Columns::Used)?.remove(0).0),
        }
    }

    /// Evaluates it, and brings all of it to the host. A scalar is an array of one item.
    pub(crate) fn to_host(&self, packing: Packing) -> Result<Host> {
        Ok(Array::all_to_host(std::slice::from_ref(self), packing)?.remove(0))
    }

    /// Like [`Array::to_host`], in one pass and one read-back.
    pub(crate) fn all_to_host(arrays: &[Array], packing: Packing) -> Result<Vec<Host>> {
        let stored = store(arrays, packing, true, Columns::All)?;
        let loaded = Source::load_all(stored.iter().flat_map(|(_, encoded)| encoded.all()))?;
        let mut buffers = Stored::to_host(&loaded)?.into_iter();
        Ok(stored.iter().map(|(_, encoded)| encoded.filled(&mut buffers)).collect())
    }
}
