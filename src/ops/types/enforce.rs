//! Converting an array to a given type.

use super::cast::cast;
use super::categories::keeping_categories;
use crate::array::Array;
use crate::error::{Result, error, fail};
use crate::layout::{Kind, Layout, List, Record, Union};
use crate::ops::saturated;
use crate::ops::structure::regular_size;
use crate::plan::{Domain, Node, Segments};
use crate::types::{FieldNames, Parameters, Type, TypeKind};

impl Array {
    /// Converts the items to a type, like `ak.enforce_type`.
    ///
    /// ```
    /// let hits = gawky::Array::from_json(r#"[[{"x": 1, "y": 2}], [{"x": 3, "y": 4}]]"#)?;
    /// let enforced = hits.enforce_type(&"1 * {x: float32, label: ?string}".parse()?);
    /// assert_eq!(enforced.to_json()?, r#"[[{"x":1.0,"label":null}],[{"x":3.0,"label":null}]]"#);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// - Numbers are cast as by [`Array::values_astype`].
    /// - An option can be added, and removed if nothing is missing. Anything becomes `?unknown` by going missing.
    /// - Lists become regular if all have that size.
    /// - Fields can be dropped and reordered. A new field must be an option, and is missing.
    /// - A union can gain members, lose those that are unused, or have one converted. It becomes another type if all
    ///   its members can, or if the only one in use has that type.
    ///
    /// What depends on the values is checked when the array is evaluated.
    #[track_caller]
    pub fn enforce_type(&self, item: &Type) -> Array {
        self.record_items("enforce_type", |cx, layout| {
            let mut conditions = Conditions::default();
            let enforced = conditions.enforce(layout, item)?;
            for Condition { holds, fault } in conditions.0 {
                cx.require(&holds, &[], move |culprit| error!(Value, "the item at {} {fault}", culprit.path))?;
            }
            Ok(enforced)
        })
    }
}

/// What the values must meet. It is kept apart from the checks until it is known which members of a union count.
#[derive(Default)]
struct Conditions(Vec<Condition>);

struct Condition {
    holds: Node,
    fault: String,
}

impl Conditions {
    fn enforce(&mut self, layout: &Layout, to: &Type) -> Result<Layout> {
        let parameters = to.parameters.without(Parameters::CATEGORICAL);
        let enforced = match (layout.kind(), &to.kind) {
            (Kind::Unknown, _) => return blank(layout.domain(), to),
            (_, TypeKind::Option(item)) if item.kind == TypeKind::Unknown => return missing(layout.domain(), to),
            (Kind::Union(union), TypeKind::Union(members)) => self.union_to_union(union, members)?,
            (Kind::Union(union), _) => return self.union_to_one(layout, union, to),
            (_, TypeKind::Union(members)) if !layout.is_option() || members.iter().any(Type::is_option) => {
                self.one_to_union(layout, members)?
            }
            (Kind::Option(option), TypeKind::Option(item)) => {
                Layout::option(option.present(), self.enforce(&option.project(), item)?)
            }
            (Kind::Option(option), _) => {
                self.require(option.present(), format!("is missing, and {to} is not an option"));
                return Ok(self.enforce(&option.project(), to)?.unprojected(layout.domain()));
            }
            (_, TypeKind::Option(item)) => self.enforce(layout, item)?.optional(),
            _ if to.is_categorical() && layout.categories().is_some() => {
                let values = Type { parameters, ..to.clone() };
                return keeping_categories(layout, &mut |categories| self.enforce(categories, &values));
            }
            _ if to.is_categorical() => return Err(refusal(layout, to).note("help", "use `to_categorical`")),
            (Kind::Leaf(_), TypeKind::Leaf(dtype)) => cast(layout, *dtype)?.with_categories(None),
            (Kind::List(list), TypeKind::List { size, item }) => self.lists(list, *size, item)?,
            (Kind::Record(record), TypeKind::Record { names, fields })
                if names.is_some() == record.names().is_some() =>
            {
                self.records(layout.domain(), record, names, fields)?
            }
            _ => return Err(refusal(layout, to)),
        };
        Ok(enforced.with_parameters(&parameters))
    }

    fn require(&mut self, holds: &Node, fault: String) {
        self.0.push(Condition { holds: holds.clone(), fault });
    }

    fn lists(&mut self, list: &List, size: Option<usize>, item: &Type) -> Result<Layout> {
        match (list.size(), size) {
            (Some(from), Some(to)) if from != to => fail!(Value, "lists of size {from} cannot have size {to}"),
            (None, Some(size)) => {
                let counts = list.counts();
                let fits = counts.equal(&Node::scalar(list.domain(), regular_size(saturated(size))? as i32));
                self.require(&fits, format!("is not a list of {size}"));
            }
            _ => {}
        }
        let (lists, items) = list.packed();
        Ok(Layout::packed_list(&lists, size, self.enforce(&items, item)?))
    }

    /// Fields that are new come last.
    fn records(&mut self, domain: &Domain, record: &Record, names: &FieldNames, fields: &[Type]) -> Result<Layout> {
        let (mut kept, mut added) = (Vec::new(), Vec::new());
        for (place, field) in fields.iter().enumerate() {
            let name = names.as_ref().map_or_else(|| place.to_string(), |names| names[place].clone());
            match (record.place_of(&name), &field.kind) {
                (Some(place), _) => kept.push((name, self.enforce(&record.field(place), field)?)),
                (None, TypeKind::Option(_)) => added.push((name, missing(domain, field)?)),
                (None, _) => fail!(Type, "the new field {name:?} must be an option, not {field}"),
            }
        }
        let (ordered, fields): (Vec<_>, _) = kept.into_iter().chain(added).unzip();
        Ok(Layout::record(domain, names.is_some().then(|| ordered.into()), fields))
    }

    fn one_to_union(&mut self, layout: &Layout, members: &[Type]) -> Result<Layout> {
        let item = layout.item_type();
        let Some(own) = members.iter().position(|member| is_alike(&item, member)) else {
            fail!(Type, "{item} is not a member of {}", Type::from(TypeKind::Union(members.to_vec())));
        };
        let tags = Node::constant(layout.domain(), own as i32);
        let member = |(tag, member)| match tag == own {
            true => self.enforce(layout, member),
            false => blank(&Domain::projection(&Union::has_tag(&tags, tag)), member),
        };
        Ok(Layout::unmerged_union(&tags, members.iter().enumerate().map(member).collect::<Result<_>>()?))
    }

    fn union_to_one(&mut self, layout: &Layout, union: &Union, to: &Type) -> Result<Layout> {
        let attempt = |member: Layout| {
            let mut conditions = Conditions::default();
            conditions.enforce(&member, to).ok().map(|enforced| (enforced, conditions))
        };
        let mut attempts: Vec<_> = union.projections().map(attempt).collect();
        if attempts.iter().all(Option::is_some) {
            let (members, conditions): (_, Vec<Conditions>) = attempts.into_iter().flatten().unzip();
            self.0.extend(conditions.into_iter().flat_map(|conditions| conditions.0));
            return Layout::union(union.tags(), members, &Parameters::default());
        }
        let own = union.raw_members().iter().position(|member| is_alike(bare(&member.item_type()), bare(to)));
        let Some((own, (member, conditions))) = own.and_then(|own| Some((own, attempts.swap_remove(own)?))) else {
            return Err(refusal(layout, to));
        };
        self.0.extend(conditions.0);
        let member = member.unprojected(layout.domain());
        if !matches!(to.kind, TypeKind::Option(_)) {
            self.require(&union.is(own), format!("is not {to}"));
            return Ok(member);
        }
        self.require(&union.is(own).or(&layout.present().not()), format!("is not {to}"));
        Ok(Layout::option(&union.is(own), member))
    }

    fn union_to_union(&mut self, union: &Union, members: &[Type]) -> Result<Layout> {
        // For each new member, the old one that it comes from.
        let mut unmatched: Vec<(usize, Type)> = union.raw_members().iter().map(Layout::item_type).enumerate().collect();
        let origin = |member| Some(unmatched.remove(unmatched.iter().position(|(_, old)| is_alike(old, member))?).0);
        let mut origins: Vec<Option<usize>> = members.iter().map(origin).collect();
        let mut new: Vec<_> = origins.iter_mut().filter(|origin| origin.is_none()).collect();
        match (&mut new[..], &unmatched[..]) {
            ([], _) | (_, []) => {}
            ([converted], [_]) => **converted = unmatched.pop().map(|(tag, _)| tag),
            _ => fail!(Type, "a union can gain members, lose members or have one converted, but only one of these"),
        }
        for (tag, dropped) in unmatched {
            self.require(&union.is(tag).not(), format!("is {dropped}, which the new union lacks"));
        }

        let zero = union.tags().like(0);
        let retag = |tags, (tag, origin): (i64, &Option<usize>)| match *origin {
            Some(origin) => union.is(origin).select(&zero.like(tag), &tags),
            None => tags,
        };
        let tags = (0..).zip(&origins).fold(zero.clone(), retag);
        let member = |(tag, (member, origin)): (usize, (&Type, Option<usize>))| match origin {
            Some(origin) => Ok(self.enforce(&union.project(origin), member)?.unprojected(tags.domain())),
            None => blank(&Domain::projection(&Union::has_tag(&tags, tag)), member),
        };
        let members = members.iter().zip(origins).enumerate().map(member).collect::<Result<_>>()?;
        Ok(Layout::unmerged_union(&tags, members))
    }
}

fn refusal(layout: &Layout, to: &Type) -> crate::Error {
    error!(Type, "{} cannot become {to}", layout.item_type())
}

fn bare(item: &Type) -> &Type {
    if let TypeKind::Option(content) = &item.kind { content } else { item }
}

/// Whether two types are the same, but for parameters that do not make strings, and the order of fields.
fn is_alike(a: &Type, b: &Type) -> bool {
    let all_alike = |a: &[Type], b: &[Type]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_alike(a, b));
    match (&a.kind, &b.kind) {
        _ if a.parameters.is_text() != b.parameters.is_text() => false,
        (TypeKind::List { size, item }, TypeKind::List { size: other_size, item: other }) => {
            let role = |item: &'_ Type| item.parameters.get(Parameters::ARRAY).cloned();
            size == other_size && role(a) == role(b) && is_alike(item, other)
        }
        (TypeKind::Option(a), TypeKind::Option(b)) => is_alike(a, b),
        (TypeKind::Record { names: Some(names), fields }, TypeKind::Record { names: Some(others), fields: types }) => {
            let others: rustc_hash::FxHashMap<_, _> = others.iter().zip(types).collect();
            let is_shared = |(name, field)| others.get(name).is_some_and(|other| is_alike(field, other));
            names.len() == others.len() && names.iter().zip(fields).all(is_shared)
        }
        (TypeKind::Record { names: None, fields: a }, TypeKind::Record { names: None, fields: b })
        | (TypeKind::Union(a), TypeKind::Union(b)) => all_alike(a, b),
        (a, b) => a == b,
    }
}

/// Items of an option type that are all missing.
fn missing(domain: &Domain, option: &Type) -> Result<Layout> {
    let present = Node::constant(domain, false);
    let content = blank(&Domain::projection(&present), bare(option))?;
    Ok(Layout::option(&present, content).with_parameters(&option.parameters))
}

/// Items of any type, on a domain that has no real ones.
fn blank(domain: &Domain, item: &Type) -> Result<Layout> {
    let all = |items: &[Type]| items.iter().map(|item| blank(domain, item)).collect::<Result<Vec<_>>>();
    let layout = match &item.kind {
        TypeKind::Unknown => Layout::unknown(domain),
        TypeKind::Leaf(dtype) => cast(&Layout::unknown(domain), *dtype)?,
        TypeKind::List { size, item } => {
            let items = domain.regular(regular_size(size.map_or(0, saturated))?);
            Layout::packed_list(&Segments::new(domain, &items), *size, blank(&items, item)?)
        }
        TypeKind::Option(content) => blank(domain, content)?.optional(),
        TypeKind::Record { names, fields } => Layout::record(domain, names.clone(), all(fields)?),
        TypeKind::Union(members) => Layout::unmerged_union(&Node::constant(domain, 0), all(members)?),
    };
    let layout = layout.with_parameters(&item.parameters.without(Parameters::CATEGORICAL));
    Ok(if item.is_categorical() { Layout::categorical(&Node::constant(domain, 0i64), layout) } else { layout })
}
