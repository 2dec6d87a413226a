//! Wide records, long chains of filters, and many threads.

use gawky::{Array, Axis, Result, zip};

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
