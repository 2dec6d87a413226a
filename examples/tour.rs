//! A first look at nested arrays, on every device that opens: `cargo run --example tour`.

use gawky::{Array, Device, Result, s};

const EVENTS: &str = r#"[[{"x": 1, "y": [11]}, {"x": 4, "y": [12, 22]}, {"x": 9, "y": [13, 23, 33]}],
                         [],
                         [{"x": 16, "y": [14, 24, 34, 44]}]]"#;

fn main() -> Result<()> {
    for device in Device::all() {
        println!("== {device:?}");
        let events = Array::from_json(EVENTS)?.to_device(&device);
        println!("events                {events:200?}");
        println!("num                   {:?}", events.num(1));
        println!("num of y at axis 2    {:?}", events.field("y").num(2));

        let tails = events.slice(s![.., .., "y", 1..]).eval()?;
        println!("[:, :, \"y\", 1:]       {tails:?}");
        println!("shares y's content    {}", content(&tails)? == content(&events.field("y"))?);
        print!("{}", tails.layout_dump()?);

        let lists = Array::from_json("[[1, 2, 3], [], [4, 5]]")?.to_device(&device);
        println!("[[2, 2, 0], ::-1]     {:?}", lists.slice(s![[2, 2, 0], ..;-1]));
        println!("\nAn error names its row and line:\n{}\n", lists.slice(s![.., 0]).eval().unwrap_err());
    }
    Ok(())
}

/// The address of the numbers.
fn content(array: &Array) -> Result<Option<*const u8>> {
    let (_, _, buffers) = array.to_buffers()?;
    Ok(buffers.iter().find(|(name, _)| name.ends_with("-data")).map(|(_, bytes)| bytes.as_ptr()))
}
