//! The type that items of several types have when they are put in one array.
//!
//! Numbers merge by promotion, and booleans with them only if `mergebool` says so. Lists and records merge if their
//! contents do. What does not merge forms a union.

use super::{DType, Family, Parameters, Type, TypeKind};

/// The parameters that make a type what it is: types that differ in one do not merge.
const NOMINAL: [&str; 3] = [Parameters::ARRAY, Parameters::RECORD, "__list__"];

impl Type {
    /// The least type that holds all of these. If it is a union, no two members merge, and all or none are options.
    pub(crate) fn common(types: &[Type], mergebool: bool) -> Type {
        let mut members = merged_in_order(types.iter().flat_map(Type::alternatives), mergebool);
        // A member that has gained a union inside may now merge with one that it was kept apart from.
        while let Some(fewer) = Some(merged_in_order(&members, mergebool)).filter(|it| it.len() < members.len()) {
            members = fewer;
        }
        if members.len() < 2 {
            return members.pop().unwrap_or(TypeKind::Unknown.into());
        }
        if members.iter().any(Type::is_option) {
            members = members.into_iter().map(Type::optional).collect();
        }
        let unions = types.iter().filter(|item| matches!(item.kind, TypeKind::Union(_)));
        Type { kind: TypeKind::Union(members), parameters: Parameters::shared(unions.map(|union| &union.parameters)) }
    }

    /// The members of a union, or else this type alone.
    pub(crate) fn alternatives(&self) -> &[Type] {
        if let TypeKind::Union(members) = &self.kind { members } else { std::slice::from_ref(self) }
    }

    /// Which of the members of a [common](Type::common) type this alternative went into.
    pub(crate) fn place_among(&self, members: &[Type]) -> Option<usize> {
        [false, true].into_iter().find_map(|mergebool| members.iter().position(|member| member.holds(self, mergebool)))
    }

    /// Whether merging would make this type of the other.
    fn holds(&self, other: &Type, mergebool: bool) -> bool {
        use TypeKind::*;
        match (&self.kind, &other.kind) {
            (_, Unknown) => true,
            _ if self.parameters.unreadable().is_some() => true,
            (_, Union(members)) => members.iter().all(|member| self.holds(member, mergebool)),
            (Union(members), _) => members.iter().any(|member| member.holds(other, mergebool)),
            (Option(a), Option(b)) => a.holds(b, mergebool),
            (Option(item), _) => item.holds(other, mergebool),
            _ if !self.has_name_of(other) => false,
            (Leaf(a), Leaf(b)) => merged_dtype(*a, *b, mergebool) == Some(*a),
            (List { size, item: a }, List { size: other_size, item: b }) => {
                (size.is_none() || size == other_size) && a.holds(b, mergebool)
            }
            _ => self.paired_fields(other).is_some_and(|pairs| pairs.iter().all(|(a, b)| a.holds(b, mergebool))),
        }
    }

    fn has_name_of(&self, other: &Type) -> bool {
        NOMINAL.iter().all(|key| self.parameters.get(key) == other.parameters.get(key))
    }

    /// The fields of two tuples of one length, or of two records with the same names, in this one's order.
    fn paired_fields<'a>(&'a self, other: &'a Type) -> Option<Vec<(&'a Type, &'a Type)>> {
        let (TypeKind::Record { names, fields }, TypeKind::Record { names: other_names, fields: others }) =
            (&self.kind, &other.kind)
        else {
            return None;
        };
        let partner = |place: usize| match (names, other_names) {
            (Some(own), Some(others)) if own[place] != others[place] => others.place_of(&own[place]),
            _ => Some(place),
        };
        let pairs = fields.iter().enumerate().map(|(place, field)| Some((field, &others[partner(place)?])));
        (fields.len() == others.len() && names.is_some() == other_names.is_some()).then(|| pairs.collect())?
    }

    /// What it counts as when it is joined to the next type. Awkward Array makes regular lists variable before a union
    /// or before unknown items.
    pub(crate) fn before(&self, next: &Type) -> Type {
        let mut joined = self.clone();
        if let (TypeKind::List { size, .. }, TypeKind::Unknown | TypeKind::Union(_)) = (&mut joined.kind, &next.kind) {
            *size = None;
        }
        joined
    }

    pub(crate) fn is_option(&self) -> bool {
        matches!(self.kind, TypeKind::Option(_))
    }

    /// The same type, with room for missing items.
    pub(crate) fn optional(self) -> Type {
        match self.kind {
            TypeKind::Option(_) => self,
            TypeKind::Union(members) => {
                Type { kind: TypeKind::Union(members.into_iter().map(Type::optional).collect()), ..self }
            }
            _ => TypeKind::Option(self.into()).into(),
        }
    }

    /// Whether it has no list or union, so that arbitrary items of it can be computed with harmlessly.
    pub(crate) fn is_flat(&self) -> bool {
        match &self.kind {
            TypeKind::Unknown | TypeKind::Leaf(_) => true,
            TypeKind::Option(item) => item.is_flat(),
            TypeKind::Record { fields, .. } => fields.iter().all(Type::is_flat),
            TypeKind::List { .. } | TypeKind::Union(_) => false,
        }
    }

    fn merged(&self, other: &Type, mergebool: bool) -> Option<Type> {
        use TypeKind::*;
        let option = |item: Type, parameters| Some(Type { kind: Option(item.into()), parameters });
        let kind = match (&self.kind, &other.kind) {
            (Unknown, _) => return Some(other.clone()),
            (_, Unknown) => return Some(self.before(other)),
            (Union(_), _) | (_, Union(_)) => return Some(Type::common(&[self.before(other), other.clone()], false)),
            (Option(a), Option(b)) => {
                return option(a.merged(b, mergebool)?, self.parameters.shared_with(&other.parameters));
            }
            (Option(a), _) => return option(a.merged(other, mergebool)?, self.parameters.clone()),
            (_, Option(b)) => return option(self.merged(b, mergebool)?, other.parameters.clone()),
            _ if self.parameters.unreadable().is_some() => return Some(self.clone()),
            _ if other.parameters.unreadable().is_some() => return Some(other.clone()),
            _ if !self.has_name_of(other) => return None,
            (Leaf(a), Leaf(b)) => Leaf(merged_dtype(*a, *b, mergebool)?),
            (List { size, item: a }, List { size: other_size, item: b }) => {
                List { size: size.filter(|_| size == other_size), item: a.merged(b, mergebool)?.into() }
            }
            (Record { names, .. }, _) => {
                let fields = self.paired_fields(other)?.into_iter().map(|(a, b)| a.merged(b, mergebool));
                Record { names: names.clone(), fields: fields.collect::<std::option::Option<_>>()? }
            }
            _ => return None,
        };
        Some(Type { kind, parameters: self.parameters.shared_with(&other.parameters).without(Parameters::CATEGORICAL) })
    }
}

/// Merges each type into the first one before it that it can.
fn merged_in_order<'a>(types: impl IntoIterator<Item = &'a Type>, mergebool: bool) -> Vec<Type> {
    let mut members: Vec<Type> = Vec::new();
    for next in types {
        match members.iter_mut().find_map(|member| Some((member.merged(next, mergebool)?, member))) {
            Some((merged, member)) => *member = merged,
            None => members.push(next.clone()),
        }
    }
    members
}

fn merged_dtype(a: DType, b: DType, mergebool: bool) -> Option<DType> {
    let is_number = |dtype: DType| (Family::Integer..=Family::Complex).contains(&dtype.family());
    let merges = if a == DType::Bool || b == DType::Bool { mergebool } else { is_number(a) && is_number(b) };
    if a == b { Some(a) } else { a.promote(b).filter(|_| merges) }
}
