//! `gawky devices`

use std::io::{Write, stdout};

use gawky::Device;
use indicatif::HumanBytes;
use serde_json::json;

use crate::Outcome;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (devices, best) = (Device::all(), Device::best());
    let why_absent =
        |api| Device::open(api).err().map(|error| (api, format!("{error:#}").replace("Device::open: ", "")));
    let absent: Vec<(&str, String)> = ["wgpu", "cuda"].into_iter().filter_map(why_absent).collect();
    let mut out = stdout().lock();

    if arguments.json {
        let describe = |device: &Device| {
            json!({
                "device": device.to_string(),
                "model": device.model(),
                "driver": device.driver(),
                "default": *device == best,
                "software": device.is_software(),
                "float64": device.has_float64(),
                "memory_budget": device.memory_budget(),
                "largest_binding": device.largest_binding(),
            })
        };
        let absent: serde_json::Map<_, _> = absent.into_iter().map(|(api, why)| (api.into(), why.into())).collect();
        return Ok(writeln!(
            out,
            "{}",
            json!({"devices": devices.iter().map(describe).collect::<Vec<_>>(), "absent": absent})
        )?);
    }
    for device in &devices {
        let facts = [
            Some(device.driver().to_owned()),
            (*device == best).then(|| "the default".into()),
            device.is_software().then(|| "software, not a GPU".into()),
            Some(if device.has_float64() { "float64" } else { "float64 in software" }.into()),
            device.memory_budget().map(|bytes| format!("budget {}", HumanBytes(bytes))),
            device.largest_binding().map(|bytes| format!("bindings to {}", HumanBytes(bytes))),
        ];
        writeln!(
            out,
            "{device:8}{}\n{:8}{}",
            device.model(),
            "",
            facts.into_iter().flatten().collect::<Vec<_>>().join("; ")
        )?;
    }
    for (api, why) in absent {
        writeln!(out, "{api:8}absent: {}", why.replace("\n  ", "\n        "))?;
    }
    Ok(())
}
