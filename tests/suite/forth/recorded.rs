//! Replays programs whose answers come from Awkward's machine. `scripts/forth_cross_check.py` records them.
//!
//! A case has a `source`, and may have `bits` (32 otherwise), limits, an `input` in Latin-1 with its `name` (`x`
//! otherwise), and `actions`: Awkward's methods with their arguments (`run` otherwise).

use gawky::forth::{Fault, Machine, Options, RunError};
use serde_json::{Map, Value, json};

fn input_name(case: &Value) -> &str {
    case["name"].as_str().unwrap_or("x")
}

fn perform(machine: &mut Machine, case: &Value) -> Result<(), RunError> {
    let feed = |machine: &mut Machine, text: &Value| match text.as_str() {
        Some(text) => machine.set_input(input_name(case), text.chars().map(|letter| letter as u8).collect::<Vec<u8>>()),
        None => Ok(()),
    };
    feed(machine, &case["input"])?;
    for action in case["actions"].as_array().unwrap_or(&vec![json!(["run"])]) {
        match action[0].as_str().unwrap() {
            "run" => machine.run(),
            "begin" => machine.begin(),
            "resume" => machine.resume(),
            "step" => machine.step(),
            "call" => machine.call(action[1].as_str().unwrap()),
            "stack_push" => machine.push(action[1].as_i64().unwrap()),
            "begin_again" if action[2] == true => feed(machine, &action[1]).and_then(|()| machine.restart()),
            "begin_again" => feed(machine, &action[1]),
            other => panic!("no action is named {other}"),
        }?;
    }
    Ok(())
}

fn answer(case: &Value) -> Value {
    let limit = |name: &str| case[name].as_u64().unwrap_or(1024) as usize;
    let options = if case["bits"] == 64 { Options::bits64() } else { Options::bits32() };
    let options = options.stack_size(limit("stack_size")).recursion_depth(limit("recursion_depth"));
    let Ok(mut machine) = Machine::with_options(case["source"].as_str().unwrap(), options) else {
        return json!({"error": "compile"});
    };
    let fault = perform(&mut machine, case).err().map(|error| error.fault());
    let variable = |name: &String| (name.clone(), json!(machine.variable(name)));
    let variables: Option<Map<_, _>> =
        case["answer"]["variables"].as_object().map(|all| all.keys().map(variable).collect());
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let outputs = machine.take_outputs().into_iter();
    let outputs: Map<_, _> =
        outputs.map(|(name, y)| (name, json!(format!("{} {}", y.dtype(), hex(y.as_bytes()))))).collect();
    let mut answer = json!({
        "error": fault.map(Fault::name),
        "stack": machine.stack(),
        "paused": (fault.is_none() && machine.is_paused()).then_some(true),
        "variables": variables,
        "outputs": (!outputs.is_empty()).then_some(outputs),
        "position": machine.input_position(input_name(case)),
    });
    answer.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    answer
}

#[test]
fn programs_give_what_awkwards_machine_gives() {
    let live = std::env::var("GAWKY_FORTH_CASES").map(|path| std::fs::read_to_string(path).unwrap());
    let lines = live.as_deref().unwrap_or(include_str!("recorded.jsonl")).lines();
    let cases: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    let wrong: Vec<&Value> = cases.iter().filter(|case| answer(case) != case["answer"]).collect();
    for case in wrong.iter().take(10) {
        println!("{}\n  Awkward {}\n  gawky   {}", case["source"], case["answer"], answer(case));
    }
    println!("{} of {} programs agree", cases.len() - wrong.len(), cases.len());
    assert!(wrong.is_empty() && !cases.is_empty());
}
