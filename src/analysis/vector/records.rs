//! Vectors from records, and records from vectors.

use std::sync::Arc;

use super::coordinates::{Coordinates, Longitudinal, Temporal, Transverse, widened};
use super::{P4, VALUES};
use crate::array::Array;
use crate::error::{Call, Result, error};
use crate::layout::{Kind, Layout};
use crate::ops::{Zip, zip};

/// The fields that may hold each coordinate, in order of preference. The last is its name in new records.
const PX: &[&str] = &["px", "x"];
const PY: &[&str] = &["py", "y"];
const PT: &[&str] = &["pt", "rho"];
const PHI: &[&str] = &["phi"];
const PZ: &[&str] = &["pz", "z"];
const ETA: &[&str] = &["eta"];
const THETA: &[&str] = &["theta"];
const ENERGY: &[&str] = &["energy", "E", "e", "t"];
const MASS: &[&str] = &["mass", "M", "m", "tau"];

/// The ways to store the first two dimensions, the third and the fourth.
const SYSTEMS: [&[&[&[&str]]]; 3] = [&[&[PX, PY], &[PT, PHI]], &[&[PZ], &[THETA], &[ETA]], &[&[ENERGY], &[MASS]]];

/// What vectors remember of the records that they came from.
#[derive(Clone, Debug, Default)]
pub(super) struct Origin {
    records: Option<(Array, Arc<[String]>)>,
    /// Whether the vectors are still those of the records.
    is_current: bool,
    /// The field that held each coordinate, while the coordinate system is still the same.
    names: Option<[&'static str; 4]>,
    /// `Momentum` or `Vector`.
    kind: Option<&'static str>,
    /// Whether a whole vector may be missing, and not only one of its coordinates.
    pub is_optional: bool,
}

impl Origin {
    /// A field of the records, if they are still current and have it.
    pub fn stored(&self, name: &str) -> Option<Array> {
        let (records, fields) = self.records.as_ref().filter(|_| self.is_current)?;
        fields.iter().any(|field| field == name).then(|| records.field(name))
    }

    /// Of the same particles, moved or scaled.
    pub fn changed(&self, keeps_system: bool, is_optional: bool) -> Origin {
        let (names, is_optional) = (self.names.filter(|_| keeps_system), self.is_optional || is_optional);
        Origin { is_current: false, names, is_optional, ..self.clone() }
    }

    /// Of vectors that are made from these and others, and have no further fields.
    pub fn joined(&self, other: &Origin) -> Origin {
        Origin { kind: self.kind, is_optional: self.is_optional || other.is_optional, ..Origin::default() }
    }
}

/// Whether anything above its numbers or records may be missing.
pub(super) fn is_optional(array: &Array) -> bool {
    fn within(layout: &Layout) -> bool {
        layout.is_option() || !matches!(layout.kind(), Kind::Record(_)) && layout.raw_contents().iter().any(within)
    }
    array.shaped().is_ok_and(|it| within(&it.layout))
}

/// The kind and the dimension in a name such as `Momentum4D`.
fn named(records: &Array) -> Option<(&'static str, usize)> {
    let name = records.record_name().ok()??;
    let kind = ["Momentum", "Vector"].into_iter().find(|kind| name.starts_with(kind))?;
    Some((kind, 2 + ["2D", "3D", "4D"].iter().position(|&end| end == &name[kind.len()..])?))
}

impl P4 {
    /// From records with these fields, or their synonyms in `vector`:
    ///
    /// | dimensions | fields |
    /// |---|---|
    /// | first two | `pt` (`rho`) and `phi`, or `px` and `py` (`x`, `y`) |
    /// | third | `eta`, `pz` (`z`) or `theta` |
    /// | fourth | `mass` (`M`, `m`, `tau`) or `energy` (`E`, `e`, `t`) |
    ///
    /// A field that they lack is an error only for what needs it. Where there is a choice, `pt` and `mass` are taken.
    /// Records with a name such as `Momentum2D` or `Vector3D` have that dimension, and all others four.
    #[track_caller]
    pub fn of(particles: impl Into<Array>) -> P4 {
        let records: Array = particles.into();
        let fields: Arc<[String]> = records.fields().unwrap_or_default().into();
        let has = |name: &&str| fields.iter().any(|field| field == name);
        let first = |choices: &[&'static str]| choices.iter().copied().find(has).unwrap_or(choices[0]);

        // A momentum comes before a position, which the same records may have too.
        let across = first(&["pt", "px", "rho", "x"]);
        let is_polar = PT.contains(&across);
        let around = first(if is_polar { PHI } else { PY });
        let along = first(if is_polar { &["eta", "pz", "theta", "z"] } else { &["pz", "z", "eta", "theta"] });
        let fourth = ["mass", "energy", "E", "M", "e", "m", "t", "tau"].into_iter().find(has);
        let names = [across, around, along, fourth.unwrap_or(if is_polar { "mass" } else { "energy" })];

        let [a, b, c, d] =
            [records.field(across), records.field(around), records.field(along), records.field(names[3])].map(widened);
        let coordinates = Coordinates {
            transverse: if is_polar {
                Transverse::Polar { pt: a, phi: b }
            } else {
                Transverse::Cartesian { px: a, py: b }
            },
            longitudinal: match along {
                "eta" => Longitudinal::Eta(c),
                "theta" => Longitudinal::Theta(c),
                _ => Longitudinal::Pz(c),
            },
            temporal: if MASS.contains(&names[3]) { Temporal::Mass(d) } else { Temporal::Energy(d) },
        };
        let (kind, dimension) = named(&records).unzip();
        let is_optional = is_optional(&records);
        let origin =
            Origin { records: Some((records, fields)), is_current: true, names: Some(names), kind, is_optional };
        P4 { coordinates, dimension: 4, origin }.truncated(dimension.unwrap_or(4))
    }

    /// Like [`P4::of`], but it is an error at once unless each dimension is stored in exactly one way.
    #[track_caller]
    pub fn checked(particles: impl Into<Array>) -> Result<P4> {
        let records: Array = particles.into();
        let (call, vectors, fields) = (Call::here("P4"), P4::of(&records), records.fields()?);
        for systems in &SYSTEMS[..vectors.dimension - 1] {
            let holds = |coordinate: &[&str], field: &str| coordinate.contains(&field);
            let found: Vec<&String> =
                fields.iter().filter(|field| systems.concat().iter().any(|it| holds(it, field))).collect();
            let is_whole = |system: &&[&[&str]]| {
                system.len() == found.len() && system.iter().all(|it| found.iter().any(|field| holds(it, field)))
            };
            if !systems.iter().any(is_whole) {
                let spelled = |system: &&[&[&str]]| system.iter().map(|it| it[0]).collect::<Vec<_>>().join(" and ");
                let needed = systems.iter().map(spelled).collect::<Vec<_>>().join(" or ");
                let found = found.iter().map(|field| format!("'{field}'")).collect::<Vec<_>>().join(", ");
                let name = vectors.record_name();
                return Err(
                    error!(Value, "{name} needs the fields {needed}, once; of those it has [{found}]").during(call)
                );
            }
        }
        Ok(vectors)
    }

    /// Records named `Momentum4D`, with the fields `pt`, `eta`, `phi` and `mass`: to filter, sort or save the vectors.
    /// In fewer dimensions they lack `mass`, and then `eta`.
    #[track_caller]
    pub fn to_array(&self) -> Array {
        Array::compose("to_array", &[], || {
            let own = &self.coordinates;
            let fields = [(2, "pt", own.pt()), (3, "eta", own.eta()), (2, "phi", own.phi()), (4, "mass", own.mass())];
            let fields = fields.into_iter().filter(|field| field.0 <= self.dimension).map(|(_, name, it)| (name, it));
            Ok(zip(Zip::new(fields).with_name(&format!("Momentum{}D", self.dimension)).optiontype_outside_record(true)))
        })
    }

    /// Records in the coordinates that the vectors are held in, so that nothing is rounded or lost. A sum has the fields
    /// `x`, `y`, `z` and `tau`, or `t` if a term had no mass. Vectors that were scaled, boosted or rotated keep their
    /// further fields, such as a charge, apart from any that repeats a formula and is now out of date.
    #[track_caller]
    pub fn to_records(&self) -> Array {
        Array::compose("to_records", &[], || {
            if let Some((records, _)) = self.origin.records.as_ref().filter(|_| self.origin.is_current) {
                return Ok(records.clone());
            }
            let Coordinates { transverse, longitudinal, temporal } = self.coordinates.settled();
            let [across, around] = match transverse {
                Transverse::Cartesian { px, py } => [(PX, px), (PY, py)],
                Transverse::Polar { pt, phi } => [(PT, pt), (PHI, phi)],
            };
            let along = match longitudinal {
                Longitudinal::Pz(pz) => (PZ, pz),
                Longitudinal::Eta(eta) => (ETA, eta),
                Longitudinal::Theta(theta) => (THETA, theta),
            };
            let fourth = match temporal {
                Temporal::Energy(energy) => (ENERGY, energy),
                Temporal::Mass(mass) => (MASS, mass),
                _ => unreachable!("settled vectors have one or the other"),
            };
            let named = |(place, (synonyms, values)): (usize, (&[&'static str], Array))| {
                (self.origin.names.map_or(synonyms[synonyms.len() - 1], |names| names[place]), values)
            };
            let fields = [across, around, along, fourth].into_iter().enumerate().take(self.dimension).map(named);
            let vectors =
                zip(Zip::new(fields).with_name(&self.record_name()).optiontype_outside_record(self.origin.is_optional));

            let Some((records, fields)) = &self.origin.records else { return Ok(vectors) };
            let coordinates = SYSTEMS.concat().concat().concat();
            let further = fields
                .iter()
                .filter(|field| !coordinates.contains(&field.as_str()) && !VALUES.contains(&field.as_str()));
            Ok(further.fold(vectors, |vectors, field| vectors.with_field(field.as_str(), records.field(field))))
        })
    }

    fn record_name(&self) -> String {
        format!("{}{}D", self.origin.kind.unwrap_or("Momentum"), self.dimension)
    }
}
