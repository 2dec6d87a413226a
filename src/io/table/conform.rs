//! Files whose columns drift: the type that holds them all, and each file's rows in that type.

use super::select;
use crate::error::{Result, error};
use crate::layout::{Context, Kind, Layout, Leaf};
use crate::plan::{Domain, Node};
use crate::types::{DType, Origin, Parameters, Type, TypeKind};

/// The type that holds rows of any of these types, with only the selected columns.
pub(in crate::io) fn unified(types: Vec<Type>, columns: Option<&[String]>) -> Result<Type> {
    let all = types.iter().fold(TypeKind::Unknown.into(), |all, next| unify(&all, next));
    match columns {
        // Files with no rows have whichever columns are asked for.
        Some(columns) if all.kind != TypeKind::Unknown => select::columns(&all, columns),
        _ => Ok(all),
    }
}

/// Like [`Type::common`], but records with different fields merge, where that would make a union.
fn unify(a: &Type, b: &Type) -> Type {
    use TypeKind::{Leaf, List, Option, Record, Unknown};
    let kind = match (&a.kind, &b.kind) {
        (Unknown, _) => return b.clone(),
        (_, Unknown) => return a.clone(),
        (Option(item), Option(other)) => return optional(unify(item, other), a.parameters.shared_with(&b.parameters)),
        (Option(item), _) => return optional(unify(item, b), a.parameters.clone()),
        (_, Option(other)) => return optional(unify(a, other), b.parameters.clone()),
        _ if a.parameters.is_text() || b.parameters.is_text() => return Type::common(&[a.clone(), b.clone()], false),
        (List { size, item }, List { size: other_size, item: other }) => {
            List { size: size.filter(|_| size == other_size), item: unify(item, other).into() }
        }
        (Record { names: Some(names), fields }, Record { names: Some(others), fields: other_fields }) => {
            let own = names.iter().zip(fields).map(|(name, field)| match others.place_of(name) {
                Some(place) => (name.clone(), unify(field, &other_fields[place])),
                None => (name.clone(), field.clone().optional()),
            });
            let new = others.iter().zip(other_fields).filter(|(name, _)| names.place_of(name).is_none());
            let (names, fields): (Vec<_>, _) =
                own.chain(new.map(|(name, field)| (name.clone(), field.clone().optional()))).unzip();
            Record { names: Some(names.into()), fields }
        }
        // The finer unit could not hold these times.
        (Leaf(DType::Datetime64(_)), Leaf(DType::Datetime64(_))) if is_far(a) || is_far(b) => {
            return if is_far(a) { a.clone() } else { b.clone() };
        }
        // Promotion would give float64, which rounds large identifiers. JSON files drift like this.
        (Leaf(DType::UInt64), Leaf(other)) | (Leaf(other), Leaf(DType::UInt64)) if other.is_signed_integer() => {
            Leaf(DType::UInt64)
        }
        _ => return Type::common(&[a.clone(), b.clone()], false),
    };
    Type { kind, parameters: a.parameters.shared_with(&b.parameters) }
}

fn optional(item: Type, parameters: Parameters) -> Type {
    if item.alternatives().len() > 1 { item.optional() } else { Type { parameters, ..item.optional() } }
}

fn is_far(times: &Type) -> bool {
    matches!(times.parameters.origin(), Some(Origin::FarTimes))
}

/// The same items in a [unified] type. Items that it has no place for stay as they are, and so do those
/// of a union unless `unions` is set: a chunk in its own kind fails only if its own file is the odd one.
pub(super) fn conformed(cx: &Context, layout: &Layout, target: &Type, unions: bool) -> Result<Layout> {
    let conformed = |layout: &Layout, target: &Type| conformed(cx, layout, target, unions);
    if layout.categories().is_some() && !target.is_option() || layout.unreadable_here().is_some() {
        return Ok(layout.clone());
    }
    let conformed = match (layout.kind(), &target.kind) {
        _ if target.parameters.unreadable().is_some() => return Ok(layout.clone()),
        (Kind::Unknown, _) => return Layout::blank(layout.domain(), target),
        (_, TypeKind::Union(_)) if unions => layout.in_union(target).unwrap_or_else(|| Ok(layout.clone()))?,
        (Kind::Option(option), TypeKind::Option(item)) => {
            option.around(conformed(option.raw_content(), item)?, layout.parameters())
        }
        (_, TypeKind::Option(item)) => conformed(layout, item)?.optional(),
        (Kind::List(list), TypeKind::List { item, .. }) if !layout.is_text() => {
            list.with_raw_content(conformed(list.raw_content(), item)?).with_parameters(layout.parameters())
        }
        (Kind::Record(record), TypeKind::Record { names: Some(names), fields }) if record.names().is_some() => {
            let field = |(name, target): (&String, &Type)| match record.place_of(name) {
                Some(place) => conformed(&record.raw_fields()[place], target),
                None => missing(record.raw_domain(), target),
            };
            let fields = names.iter().zip(fields).map(field).collect::<Result<_>>()?;
            record.with_raw_fields(Some(names.clone()), fields).with_parameters(&target.parameters)
        }
        (Kind::Leaf(leaf), TypeKind::Leaf(dtype)) if leaf.dtype() != *dtype => {
            Layout::from(promoted(cx, leaf, *dtype)?).with_parameters(layout.parameters())
        }
        _ => return Ok(layout.clone()),
    };
    // What is untouched keeps its buffers.
    Ok(if conformed.item_type() == layout.item_type() { layout.clone() } else { conformed })
}

fn missing(domain: &Domain, target: &Type) -> Result<Layout> {
    let item = if let TypeKind::Option(item) = &target.kind { item } else { target };
    Ok(Layout::option(&Node::constant(domain, false), Layout::blank(domain, item)?))
}

/// Evaluation fails where the common dtype cannot hold a value.
fn promoted(cx: &Context, leaf: &Leaf, dtype: DType) -> Result<Leaf> {
    let (own, promoted, values) = (leaf.dtype(), leaf.promoted(dtype), leaf.values());
    let fits = match own.promote(dtype) {
        _ if own.is_signed_integer() && dtype == DType::UInt64 => {
            let wide = leaf.promoted(DType::Int64).values().clone();
            wide.ge(&wide.like(0))
        }
        _ if matches!((own, dtype), (DType::Int64 | DType::UInt64, DType::Float64)) => {
            promoted.promoted(own).values().equal(values)
        }
        Some(finer) if finer == dtype && dtype.time_unit().is_some() => promoted.promoted(own).values().equal(values),
        _ => return Ok(promoted),
    };
    cx.require(&fits, &[], move |culprit| {
        error!(Value, "the {own} at {} does not fit {dtype}, which its column is in other files", culprit.path)
    })?;
    Ok(promoted)
}

/// Records with more fields, each of which has the same value in every row. `constants` is one record of them.
pub(super) fn with_constants(layout: &Layout, constants: &Layout) -> Result<Layout> {
    let (Kind::Record(record), Kind::Record(constants)) = (layout.kind(), constants.kind()) else {
        return if layout.is_option() {
            layout.map_raw_contents(|records| with_constants(records, constants))
        } else {
            Ok(layout.clone())
        };
    };
    let Some(own) = record.names() else { return Ok(layout.clone()) };
    let (mut names, mut fields) = (own.to_vec(), record.raw_fields().to_vec());
    for place in (0..constants.len()).filter(|&place| own.place_of(&constants.name(place)).is_none()) {
        names.push(constants.name(place));
        fields.push(constants.field(place).take_at(&Node::constant(record.raw_domain(), 0i64)));
    }
    Ok(record.with_raw_fields(Some(names.into()), fields).with_parameters(layout.parameters()))
}
