//! Making one layout of the items of several, whose types may differ: see [`Type::common`] for the result's type.

mod blend;

use blend::Blend;

use super::{Layout, Union};
use crate::error::Result;
use crate::plan::{Domain, Node};
use crate::types::{Parameters, Type, TypeKind};

impl Layout {
    /// At each position, the item of the first layout whose mask is true there, or of the last if none is: its own
    /// mask is not needed. All are on one domain, and an item that is not chosen may be arbitrary.
    ///
    /// It is row-local, and each position pays for every layout.
    pub fn choose(masks: &[Node], layouts: &[Layout], mergebool: bool) -> Result<Layout> {
        Blend::choice(layouts[0].domain(), masks).layouts(layouts, &Type::common(&item_types(layouts), mergebool))
    }

    /// Items of any type, where none is reachable.
    pub fn blank(domain: &Domain, item: &Type) -> Result<Layout> {
        Blend::choice(domain, &[]).layouts(&[], item)
    }

    /// The same items in a union type, or `None` if that has no member for some.
    pub fn in_union(&self, union: &Type) -> Option<Result<Layout>> {
        let fits = self.item_type().alternatives().iter().all(|own| own.place_among(union.alternatives()).is_some());
        fits.then(|| Blend::choice(self.domain(), &[]).layouts(std::slice::from_ref(self), union))
    }

    /// The items of one or more layouts end to end, as a new array. It ends a stage.
    pub fn concatenate(layouts: &[Layout], mergebool: bool) -> Result<Layout> {
        let mut lengths: Vec<Node> = layouts.iter().map(|layout| layout.domain().length()).collect();
        // Adding in pairs keeps the plan shallow.
        while lengths.len() > 1 {
            lengths = lengths.chunks(2).filter_map(|pair| pair.iter().cloned().reduce(|a, b| a.add(&b))).collect();
        }
        let onto = if let [only] = layouts { only.domain().clone() } else { Domain::sized(&lengths[0]) };
        let mut types = item_types(layouts);
        for next in 1..types.len() {
            types[next - 1] = types[next - 1].before(&types[next]);
        }
        Blend::end_to_end(&onto).layouts(layouts, &Type::common(&types, mergebool))
    }

    /// Each item is that of the member that its int32 tag names. A member has an item for every position, or only
    /// for those in the projection of [`Union::has_tag`].
    ///
    /// Unions among the members are opened and members that can merge do, so the result need not be a union.
    pub fn union(tags: &Node, members: Vec<Layout>, parameters: &Parameters) -> Result<Layout> {
        let types = item_types(&members);
        let target = Type::common(&types, false);
        if matches!(&target.kind, TypeKind::Union(merged) if *merged == types) {
            blend::check_member_count(members.len())?;
            return Ok(Layout::unmerged_union(tags, members).with_parameters(parameters));
        }
        let masks: Vec<Node> = (0..members.len()).map(|tag| Union::has_tag(tags, tag)).collect();
        let aligned: Vec<Layout> = members.iter().map(|member| member.unprojected(tags.domain())).collect();
        let merged = Blend::choice(tags.domain(), &masks).layouts(&aligned, &target)?;
        let parameters = merged.parameters().overlaid(parameters);
        Ok(merged.with_parameters(&parameters))
    }
}

fn item_types(layouts: &[Layout]) -> Vec<Type> {
    layouts.iter().map(Layout::item_type).collect()
}
