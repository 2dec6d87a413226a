//! Wide records, long chains of filters, and many threads.

use gawky::{Array, Axis, ErrorKind, NewAxis, Result, grad, jvp, s, value_and_grad, zip};

use crate::support::test_devices;

#[test]
fn a_record_of_five_thousand_fields_is_filtered_and_read() -> Result<()> {
    let wide = zip((0..5000).map(|number| (format!("f{number}"), Array::from(vec![number, -number, 7]))));
    let kept = wide.slice(wide.field("f1").gt(0));
    assert_eq!(kept.field("f4999").explain()?.stages(), 1);
    assert_eq!(kept.eval()?.field("f4999").to_vec::<i32>()?, [4999, 7]);
    Ok(())
}

#[test]
fn a_thousand_filters_in_a_row_leave_the_right_items() -> Result<()> {
    let start = Array::from((0..1003).collect::<Vec<i32>>()).unflatten(Array::from(vec![1001, 0, 2]), 0);
    let left = (0..1000).fold(start, |lists, cut| lists.slice(lists.gt(cut)));
    assert_eq!(left.to_json()?, "[[1000],[],[1001,1002]]");
    Ok(())
}

#[test]
fn threads_share_lazy_arrays_and_one_device() -> Result<()> {
    for device in test_devices() {
        let lists = Array::from_json("[[1, 2, 3], [], [4, 5]]")?.to_device(&device);
        let shared = lists.slice(lists.gt(1)) * 2;
        let work = |thread: i64| {
            for _ in 0..10 {
                assert_eq!((&shared + thread).sum(Axis::All).item::<i64>().unwrap(), 28 + 4 * thread, "on {device}");
                assert_eq!(shared.to_json().unwrap(), "[[4,6],[],[8,10]]", "on {device}");
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|thread| drop(scope.spawn(move || work(thread)))));
    }
    Ok(())
}

/// The least that a thread gets on common systems.
fn on_a_small_stack(work: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
    std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap()
}

#[test]
fn five_thousand_steps_are_dropped_explained_and_differentiated_on_a_small_stack() -> Result<()> {
    on_a_small_stack(|| {
        let step = |x: Array, number: usize| match number % 50 {
            0 => x.slice(s![.., ..;-1]),
            10 => x.slice([1, 2, 0]),
            20 => x.slice(x.gt(-1)),
            30 => x.flatten(1).unflatten(x.num(1), 0),
            _ => (&x + &x) * 0.5 + 1.0,
        };
        let (chain, x) = (|x: &Array| (0..5000).fold(x.clone(), step), Array::from_json("[[1.0, 2.0], [], [3.0]]")?);
        drop(chain(&x));
        assert!(chain(&x).explain()?.stages() < 20);
        let [value, gradient] = value_and_grad(|x| chain(x).square().sum(Axis::All), &x);
        assert_eq!(value.item::<f64>()?, 4601.0 * 4601.0 + 4602.0 * 4602.0 + 4603.0 * 4603.0);
        assert_eq!(gradient.to_json()?, "[[9202.0,9204.0],[],[9206.0]]");
        Ok(())
    })
}

#[test]
fn derivatives_of_every_order_and_mode_pass_through_what_a_long_chain_has_stored() -> Result<()> {
    for device in test_devices() {
        let x = Array::from(vec![1f32, 2.0]).to_device(&device);
        let cubes = |x: &Array| (0..510).fold(x.square(), |y, _| -y) * x;
        let slopes = |x: &Array| grad(|x| cubes(x).sum(0), x);
        assert_eq!(jvp(cubes, &x, 1.0)[1].to_vec::<f32>()?, [3.0, 12.0], "on {device}");
        assert_eq!(grad(|x| slopes(x).sum(0), &x).to_vec::<f32>()?, [6.0, 12.0], "on {device}");
    }
    Ok(())
}

#[test]
fn a_gradient_is_right_however_deep_the_plan_of_its_input_is() -> Result<()> {
    for steps in 490..505 {
        let x = (0..steps).fold(Array::from(vec![3.0]), |x, _| x + 0.0);
        assert_eq!(grad(|x| x.square().sum(0), &x).to_vec::<f64>()?, [6.0], "after {steps} steps");
    }
    Ok(())
}

#[test]
fn a_loop_that_deepens_or_doubles_a_type_is_refused() -> Result<()> {
    type Step = fn(Array) -> Array;
    let steps: [(Step, _); 3] = [
        (|x| x.slice(s![.., NewAxis]), "nested more than 128 deep"),
        (|x| zip([("a", x)]), "nested more than 128 deep"),
        (|x| zip([&x, &x]), "more than 1048576 parts"),
    ];
    for (step, cause) in steps {
        let error = (0..5000).fold(Array::from(vec![1, 2]), |x, _| step(x)).to_json().unwrap_err();
        assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(cause), "{error}");
    }
    Ok(())
}

#[test]
fn unions_nested_in_unions_meet_only_in_so_many_ways() -> Result<()> {
    let nested = |depth, number: i32| "[".repeat(depth) + "[]" + &format!(",{number}]").repeat(depth);
    let doubled = |depth| Array::from_json(&nested(depth, 1)).and_then(|x| (&x + &x).to_json());
    assert_eq!(doubled(4)?, nested(4, 2));
    assert_eq!(doubled(40).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!((Array::from_json(&nested(40, 1))? * 2).to_json()?, nested(40, 2));
    Ok(())
}
