//! C++ classes as records: an inherited member is its object's own.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::types::{Class, Form};

/// The fields of one record.
#[derive(Default)]
pub(super) struct Members(Vec<Member>);

struct Member {
    /// The direct base class that it comes through.
    base: Option<String>,
    name: String,
    form: Form,
}

impl Members {
    pub fn push(&mut self, name: &str, form: Form) {
        self.0.push(Member { base: None, name: name.into(), form });
    }

    /// Takes the fields of a base class. One that is not a record, such as a container, is a field under its name.
    pub fn add(&mut self, base: &str, is_base: bool, form: Form) {
        let (Class::Record { names: Some(names) }, true) = (&form.class, is_base) else { return self.push(base, form) };
        let inherited = |(name, form): (&String, Form)| Member { base: Some(base.into()), name: name.clone(), form };
        self.0.extend(names.iter().zip(form.contents).map(inherited));
    }

    /// An inherited name that occurs twice becomes `Base::name`. Of names that are still equal, the first is kept.
    pub fn record(self, key: String) -> Form {
        let mut uses = FxHashMap::<String, usize>::default();
        for member in &self.0 {
            *uses.entry(member.name.clone()).or_default() += 1;
        }
        let qualified = self.0.into_iter().map(|Member { base, name, form }| match base {
            Some(base) if uses[&name] > 1 => (format!("{base}::{name}"), form),
            _ => (name, form),
        });
        let mut taken = FxHashSet::default();
        let (names, contents): (Vec<_>, _) = qualified.filter(|(name, _)| taken.insert(name.clone())).unzip();
        Form::node(Class::Record { names: Some(names.into()) }, key, contents)
    }
}
