//! Keeping some of the fields of a Form or a type, at any depth.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::error::{Result, error};
use crate::types::{Class, FieldNames, Form, Type, TypeKind};

/// What Forms and types have in common.
pub(super) trait Tree: Clone {
    /// `None` unless it is a record or a tuple.
    fn names(&self) -> Option<&FieldNames>;
    fn contents(&self) -> &[Self];
    /// The same node over other contents. Only a record takes the names.
    fn with_contents(&self, names: FieldNames, contents: Vec<Self>) -> Self;
}

impl Tree for Form {
    fn names(&self) -> Option<&FieldNames> {
        if let Class::Record { names } = &self.class { Some(names) } else { None }
    }

    fn contents(&self) -> &[Form] {
        &self.contents
    }

    fn with_contents(&self, names: FieldNames, contents: Vec<Form>) -> Form {
        let class = if self.names().is_some() { Class::Record { names } } else { self.class.clone() };
        Form { class, contents, parameters: self.parameters.clone(), key: self.key.clone() }
    }
}

impl Tree for Type {
    fn names(&self) -> Option<&FieldNames> {
        if let TypeKind::Record { names, .. } = &self.kind { Some(names) } else { None }
    }

    fn contents(&self) -> &[Type] {
        match &self.kind {
            TypeKind::Unknown | TypeKind::Leaf(_) => &[],
            TypeKind::List { item, .. } | TypeKind::Option(item) => std::slice::from_ref(item),
            TypeKind::Record { fields: contents, .. } | TypeKind::Union(contents) => contents,
        }
    }

    fn with_contents(&self, names: FieldNames, mut contents: Vec<Type>) -> Type {
        let kind = match self.kind {
            TypeKind::Unknown | TypeKind::Leaf(_) => self.kind.clone(),
            TypeKind::List { size, .. } => TypeKind::List { size, item: contents.remove(0).into() },
            TypeKind::Option(_) => TypeKind::Option(contents.remove(0).into()),
            TypeKind::Record { .. } => TypeKind::Record { names, fields: contents },
            TypeKind::Union(_) => TypeKind::Union(contents),
        };
        Type { kind, parameters: self.parameters.clone() }
    }
}

/// What is left of one of the user's paths, and whether that path has reached a field.
type Path<'a> = (&'a str, &'a Cell<bool>);

pub(super) fn columns<T: Tree>(tree: &T, columns: &[String]) -> Result<T> {
    let found = vec![Cell::new(false); columns.len()];
    let kept = pruned(tree, &columns.iter().map(String::as_str).zip(&found).collect::<Vec<_>>());
    if let Some((absent, _)) = columns.iter().zip(&found).find(|(_, found)| !found.get()) {
        let distance = |known: &String| strsim::damerau_levenshtein(&known.to_lowercase(), &absent.to_lowercase());
        let near =
            paths(tree).into_iter().min_by_key(distance).filter(|near| distance(near) <= absent.len().div_ceil(3));
        let error = error!(Field, "there is no column {absent:?}");
        return Err(near.into_iter().fold(error, |error, near| error.note("help", format!("did you mean {near:?}?"))));
    }
    kept.ok_or_else(|| error!(Field, "no column is selected"))
}

/// `None` if no path reaches a field.
fn pruned<T: Tree>(tree: &T, paths: &[Path]) -> Option<T> {
    let Some(names) = tree.names() else {
        let contents: Vec<_> = tree.contents().iter().map(|content| pruned(content, paths)).collect();
        contents.iter().flatten().next()?;
        let or_whole = |(kept, whole): (Option<T>, &T)| kept.unwrap_or_else(|| whole.clone());
        return Some(tree.with_contents(None, contents.into_iter().zip(tree.contents()).map(or_whole).collect()));
    };
    // A name may hold dots, so any part of a path before a dot may be one.
    let mut heads: FxHashMap<&str, Vec<_>> = FxHashMap::default();
    for &(path, found) in paths {
        for end in path.match_indices('.').map(|(dot, _)| dot).chain([path.len()]) {
            heads.entry(&path[..end]).or_default().push((path.get(end + 1..), found));
        }
    }
    let patterns: Vec<_> = heads.extract_if(|head, _| head.contains('*')).collect();
    let field = |(name, content): (String, &T)| {
        let matching = patterns.iter().filter(|(pattern, _)| is_match(pattern, &name)).map(|(_, tails)| tails);
        let (mut is_whole, mut deeper) = (false, Vec::new());
        for &(tail, found) in matching.chain(heads.get(name.as_str())).flatten() {
            is_whole |= tail.is_none();
            tail.map_or_else(|| found.set(true), |tail| deeper.push((tail, found)));
        }
        let part = if deeper.is_empty() { None } else { pruned(content, &deeper) };
        Some((name, if is_whole { content.clone() } else { part? }))
    };
    let (kept, contents): (Vec<_>, Vec<_>) = fields(tree).filter_map(field).unzip();
    (!kept.is_empty()).then(|| tree.with_contents(names.as_ref().map(|_| kept.into()), contents))
}

/// A tuple's fields are named by number.
fn fields<T: Tree>(record: &T) -> impl Iterator<Item = (String, &T)> {
    let name = |place: usize| match record.names() {
        Some(Some(names)) => names[place].clone(),
        _ => place.to_string(),
    };
    (0..record.contents().len()).map(name).zip(record.contents())
}

fn paths<T: Tree>(tree: &T) -> Vec<String> {
    if tree.names().is_none() {
        return tree.contents().iter().flat_map(paths).collect();
    }
    let below = |(name, field): (String, &T)| {
        paths(field).iter().map(|path| format!("{name}.{path}")).chain([name.clone()]).collect::<Vec<_>>()
    };
    fields(tree).flat_map(below).collect()
}

fn is_match(pattern: &str, name: &str) -> bool {
    let Some(((head, _), (_, tail))) = pattern.split_once('*').zip(pattern.rsplit_once('*')) else {
        return pattern == name;
    };
    let between = pattern[head.len()..pattern.len() - tail.len()].split('*');
    let middle = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    between.fold(middle, |rest, part| Some(rest?.split_once(part)?.1)).is_some()
}
