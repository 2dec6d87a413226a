//! The type that items of several types have when they are put in one array.
//!
//! Numbers merge by promotion, and booleans with them only if `mergebool` says so. Lists and records merge if their
//! contents do. What does not merge forms a union.

use super::{Family, Parameters, Type, TypeKind};

/// The parameters that make a type what it is: types that differ in one do not merge.
const NOMINAL: [&str; 3] = [Parameters::ARRAY, Parameters::RECORD, "__list__"];

impl Type {
    /// The least type that holds all of these. If it is a union, no two members merge, and all or none are options.
    pub(crate) fn common(types: &[Type], mergebool: bool) -> Type {
        let mut members: Vec<Type> = Vec::new();
        for next in types.iter().flat_map(Type::alternatives) {
            match members.iter_mut().find_map(|member| Some((member.merged(next, mergebool)?, member))) {
                Some((merged, member)) => *member = merged,
                None => members.push(next.clone()),
            }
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
        let holds = |member: &Type, mergebool| member.merged(self, mergebool) == member.merged(member, mergebool);
        let exact = || [false, true].into_iter().find_map(|bools| members.iter().position(|it| holds(it, bools)));
        exact().or_else(|| members.iter().position(|member| member.merged(self, true).is_some()))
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
            (_, Unknown) => return Some(self.clone()),
            (Union(_), _) | (_, Union(_)) => return Some(Type::common(&[self.clone(), other.clone()], false)),
            (Option(a), Option(b)) => {
                return option(a.merged(b, mergebool)?, self.parameters.shared_with(&other.parameters));
            }
            (Option(a), _) => return option(a.merged(other, mergebool)?, self.parameters.clone()),
            (_, Option(b)) => return option(self.merged(b, mergebool)?, other.parameters.clone()),
            _ if NOMINAL.iter().any(|key| self.parameters.get(key) != other.parameters.get(key)) => return None,
            (Leaf(a), Leaf(b)) if a == b => Leaf(*a),
            (Leaf(a), Leaf(b)) => {
                let merges = |family| family < Family::Timedelta && (mergebool || family != Family::Bool);
                Leaf(a.promote(*b).filter(|_| merges(a.family()) && merges(b.family()))?)
            }
            (List { size, item: a }, List { size: other_size, item: b }) => {
                List { size: size.filter(|_| size == other_size), item: a.merged(b, mergebool)?.into() }
            }
            (Record { names, fields }, Record { names: other_names, fields: others })
                if fields.len() == others.len() && names.is_some() == other_names.is_some() =>
            {
                let partner = |place: usize| match (names, other_names) {
                    (Some(names), Some(others)) if names[place] != others[place] => {
                        others.iter().position(|other| *other == names[place])
                    }
                    _ => Some(place),
                };
                let merged = |(place, field): (usize, &Type)| field.merged(&others[partner(place)?], mergebool);
                let fields = fields.iter().enumerate().map(merged).collect::<std::option::Option<_>>()?;
                Record { names: names.clone(), fields }
            }
            _ => return None,
        };
        Some(Type { kind, parameters: self.parameters.shared_with(&other.parameters).without(Parameters::CATEGORICAL) })
    }
}
