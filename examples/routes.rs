//! Lengths of bike routes in GeoJSON, checked against plain loops: `cargo run --release --example routes`.

use gawky::{Array, Device, Result, s};
use serde_json::json;

/// Near Chicago.
const KM_PER_DEGREE: [f64; 2] = [82.7, 111.1];

/// Each route has a few polylines of longitudes and latitudes.
fn random_routes(count: usize) -> Vec<Vec<Vec<[f64; 2]>>> {
    let mut rng = fastrand::Rng::with_seed(1);
    let polyline = |rng: &mut fastrand::Rng| {
        let mut point = [-87.8 + 0.2 * rng.f64(), 41.7 + 0.3 * rng.f64()];
        let steps = rng.usize(1..60);
        let step = |_| {
            point = point.map(|degrees| degrees + 0.001 * (rng.f64() - 0.5));
            point
        };
        (0..steps).map(step).collect()
    };
    (0..count).map(|_| (0..rng.usize(..4)).map(|_| polyline(&mut rng)).collect()).collect()
}

fn lengths(features: &Array) -> Array {
    let [east, north] =
        [0, 1].map(|axis| features.slice(s!["geometry", "coordinates", ..., axis]).diff(-1) * KM_PER_DEGREE[axis]);
    east.hypot(north).sum(-1).sum(-1)
}

fn main() -> Result<()> {
    let routes = random_routes(5000);
    let feature = |(number, lines)| {
        let geometry = json!({"type": "MultiLineString", "coordinates": lines});
        json!({"type": "Feature", "properties": {"name": format!("route {number}")}, "geometry": geometry})
    };
    let text = json!(routes.iter().enumerate().map(feature).collect::<Vec<_>>()).to_string();

    let features = Array::from_json(&text)?.to_device(&Device::best());
    let km = lengths(&features).eval()?;
    println!("{}", features.array_type()?);
    println!("km: {km}");
    println!("the longest is {} at {} km", features.slice(s!["properties", "name"]).max_by(&km, 0), km.max(0));

    let step = |pair: &[[f64; 2]]| {
        ((pair[1][0] - pair[0][0]) * KM_PER_DEGREE[0]).hypot((pair[1][1] - pair[0][1]) * KM_PER_DEGREE[1])
    };
    for (route, km) in routes.iter().zip(km.to_vec::<f64>()?) {
        assert!((route.iter().flat_map(|line| line.windows(2)).map(step).sum::<f64>() - km).abs() < 1e-9);
    }
    Ok(())
}
