//! Prints the type of a JSON file, and the least seconds that parsing it took: `from_json FILE REPEATS`.

use std::time::Instant;

use gawky::Array;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, path, repeats] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: from_json FILE REPEATS".into());
    };
    let text = std::fs::read_to_string(path)?;
    println!("{}", Array::from_json(&text)?.array_type()?);
    let mut least = f64::INFINITY;
    for _ in 0..repeats.parse::<u32>()? {
        let start = Instant::now();
        drop(Array::from_json(&text)?);
        least = least.min(start.elapsed().as_secs_f64());
    }
    println!("{least}");
    Ok(())
}
