//! The reference in `docs/kernels.md`, which is written from the specification.

use std::fs;

use gawky_kernels::DType;
use gawky_kernels::spec::{self, Primitive, Role, Spec, Tolerance};

const PAGE: &str = "../docs/kernels.md";
const MARKER: &str = "<!-- The rest is generated: GAWKY_BLESS=1 cargo test -p gawky-kernels reference -->\n";

#[test]
fn the_reference_is_up_to_date() {
    let page = fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (introduction, written) = page.split_once(MARKER).expect("the page has its marker");
    let specs = spec::all();
    let sections = Primitive::ALL.iter().map(|&primitive| section(primitive, &specs));
    let generated: String = std::iter::once(roles(&specs)).chain(sections).collect();
    if std::env::var_os("GAWKY_BLESS").is_some() {
        return fs::write(PAGE, [introduction, MARKER, &generated].concat()).unwrap();
    }
    assert!(written == generated, "docs/kernels.md is stale. {MARKER}");
}

fn role_name(role: Role) -> String {
    format!("{role:?}").to_lowercase().chars().take_while(char::is_ascii_alphabetic).collect()
}

fn roles(specs: &[Spec]) -> String {
    let row = |&(_, role): &(&str, Role)| format!("| {} | {} |\n", role_name(role), role.about());
    let rows: std::collections::BTreeSet<String> = specs.iter().flat_map(|spec| &spec.parameters).map(row).collect();
    format!("\n## Roles\n\n| role | meaning |\n|---|---|\n{}", String::from_iter(rows))
}

fn section(primitive: Primitive, specs: &[Spec]) -> String {
    let name = format!("{primitive:?}");
    let path = format!("src/primitives/{}.rs", name.to_lowercase());
    let source = fs::read_to_string(path).unwrap();
    let definition: Vec<&str> =
        source.lines().filter(|line| !line.starts_with("use ") && !line.starts_with("//!")).collect();
    let rows: String = specs.iter().filter(|spec| spec.primitive == primitive).map(row).collect();
    format!(
        "\n## {name}\n\n| operation | parameters: roles | dtypes | tolerance | notes and examples |\n|---|---|---|---|---|\n\
         {rows}\n````rust\n{}\n````\n",
        definition.join("\n").trim()
    )
}

fn row(spec: &Spec) -> String {
    let parameters: Vec<String> =
        spec.parameters.iter().map(|&(name, role)| format!("{name}: {}", role_name(role))).collect();
    let examples = spec.examples.iter().map(|example| format!("`{}`", example.replace('|', "\\|")));
    let notes: Vec<String> =
        std::iter::once(spec.about.to_string()).filter(|about| !about.is_empty()).chain(examples).collect();
    let cells =
        [spec.name.clone(), parameters.join(", "), dtypes(&spec.dtypes), tolerance(spec.tolerance), notes.join("<br>")];
    format!("| {} |\n", cells.join(" | "))
}

fn dtypes(dtypes: &[DType]) -> String {
    let groups =
        [(DType::ALL, "all"), (DType::COMPUTE, "compute"), (DType::NUMBERS, "numbers"), (DType::FLOATS, "floats")];
    match groups.iter().find(|(group, _)| *group == dtypes) {
        Some((_, name)) => name.to_string(),
        None => dtypes.iter().map(|dtype| dtype.name()).collect::<Vec<_>>().join(", "),
    }
}

fn tolerance(tolerance: Tolerance) -> String {
    match tolerance {
        Tolerance::EXACT => "exact".into(),
        Tolerance::Ulps(ulps) => format!("{ulps} ULP"),
        Tolerance::EitherZero => "exact; either zero".into(),
        Tolerance::InRange => "exact in range".into(),
        Tolerance::Sum => format!("min(n, {}) ε Σ abs(x)", Tolerance::SUM_EPSILONS),
        Tolerance::UnorderedSum => "n ε Σ abs(x)".into(),
        Tolerance::Product => "n ε, relative".into(),
    }
}
