//! Keeping some of a Form's fields, at any depth.

use std::cell::Cell;

use rustc_hash::FxHashMap;

use crate::error::{Result, error};
use crate::types::{Class, Form};

/// What is left of one of the user's paths, and whether that path has reached a field.
type Path<'a> = (&'a str, &'a Cell<bool>);

pub(super) fn columns(form: &Form, columns: &[String]) -> Result<Form> {
    let found = vec![Cell::new(false); columns.len()];
    let kept = pruned(form, &columns.iter().map(String::as_str).zip(&found).collect::<Vec<_>>());
    if let Some((absent, _)) = columns.iter().zip(&found).find(|(_, found)| !found.get()) {
        let distance = |known: &String| strsim::damerau_levenshtein(&known.to_lowercase(), &absent.to_lowercase());
        let near =
            paths(form).into_iter().min_by_key(distance).filter(|near| distance(near) <= absent.len().div_ceil(3));
        let error = error!(Field, "there is no column {absent:?}");
        return Err(near.into_iter().fold(error, |error, near| error.note("help", format!("did you mean {near:?}?"))));
    }
    kept.ok_or_else(|| error!(Field, "no column is selected"))
}

/// `None` if no path reaches a field.
fn pruned(form: &Form, paths: &[Path]) -> Option<Form> {
    let with = |class, contents| Form { class, contents, parameters: form.parameters.clone(), key: form.key.clone() };
    let Class::Record { names } = &form.class else {
        let contents: Vec<_> = form.contents.iter().map(|content| pruned(content, paths)).collect();
        contents.iter().flatten().next()?;
        let or_whole = |(kept, whole): (Option<Form>, &Form)| kept.unwrap_or_else(|| whole.clone());
        return Some(with(form.class.clone(), contents.into_iter().zip(&form.contents).map(or_whole).collect()));
    };
    // A name may hold dots, so any part of a path before a dot may be one.
    let mut heads: FxHashMap<&str, Vec<_>> = FxHashMap::default();
    for &(path, found) in paths {
        for end in path.match_indices('.').map(|(dot, _)| dot).chain([path.len()]) {
            heads.entry(&path[..end]).or_default().push((path.get(end + 1..), found));
        }
    }
    let patterns: Vec<_> = heads.extract_if(|head, _| head.contains('*')).collect();
    let field = |(name, content): (String, &Form)| {
        let matching = patterns.iter().filter(|(pattern, _)| is_match(pattern, &name)).map(|(_, tails)| tails);
        let (mut is_whole, mut deeper) = (false, Vec::new());
        for &(tail, found) in matching.chain(heads.get(name.as_str())).flatten() {
            is_whole |= tail.is_none();
            tail.map_or_else(|| found.set(true), |tail| deeper.push((tail, found)));
        }
        let part = if deeper.is_empty() { None } else { pruned(content, &deeper) };
        Some((name, if is_whole { content.clone() } else { part? }))
    };
    let (kept, contents): (Vec<_>, Vec<_>) = fields(form).filter_map(field).unzip();
    (!kept.is_empty()).then(|| with(Class::Record { names: names.as_ref().map(|_| kept.into()) }, contents))
}

/// A tuple's fields are named by number.
fn fields(record: &Form) -> impl Iterator<Item = (String, &Form)> {
    let name = |place: usize| match &record.class {
        Class::Record { names: Some(names) } => names[place].clone(),
        _ => place.to_string(),
    };
    (0..record.contents.len()).map(name).zip(&record.contents)
}

fn paths(form: &Form) -> Vec<String> {
    if !matches!(form.class, Class::Record { .. }) {
        return form.contents.iter().flat_map(paths).collect();
    }
    let below = |(name, field): (String, &Form)| {
        paths(field).iter().map(|path| format!("{name}.{path}")).chain([name.clone()]).collect::<Vec<_>>()
    };
    fields(form).flat_map(below).collect()
}

fn is_match(pattern: &str, name: &str) -> bool {
    let Some(((head, _), (_, tail))) = pattern.split_once('*').zip(pattern.rsplit_once('*')) else {
        return pattern == name;
    };
    let between = pattern[head.len()..pattern.len() - tail.len()].split('*');
    let middle = name.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    between.fold(middle, |rest, part| Some(rest?.split_once(part)?.1)).is_some()
}
