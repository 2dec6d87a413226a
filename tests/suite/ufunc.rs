//! Element-wise functions. Expected values are NumPy's.

use gawky::{Array, Compare, DType, Device, Operand, Result, ufunc};

use crate::support::{assert_is, failure, json, test_devices};

fn typed(values: &str, dtype: &str, device: &Device) -> Array {
    json(values, device).values_astype(dtype.parse::<DType>().expect("it is a dtype"))
}

#[test]
fn dtypes_promote_as_in_numpy() -> Result<()> {
    let one = |dtype| typed("[1]", dtype, &Device::cpu());
    for (name, dtypes, expected) in [
        ("add", &["int8", "uint8"][..], "int16"),
        ("add", &["int64", "uint64"], "float64"),
        ("add", &["int32", "float32"], "float64"),
        ("add", &["int16", "float16"], "float32"),
        ("add", &["float64", "complex64"], "complex128"),
        ("add", &["bool", "bool"], "bool"),
        ("power", &["bool", "bool"], "int8"),
        ("divide", &["int8", "int8"], "float64"),
        ("arctan2", &["int8", "uint8"], "float16"),
        ("sqrt", &["int16"], "float32"),
        ("floor", &["int16"], "int16"),
        ("absolute", &["complex64"], "float32"),
        ("subtract", &["datetime64[s]", "datetime64[ms]"], "timedelta64[ms]"),
        ("add", &["datetime64[M]", "timedelta64[15m]"], "datetime64[15m]"),
        ("divide", &["timedelta64[s]", "timedelta64[h]"], "float64"),
    ] {
        assert_eq!(
            ufunc(name, dtypes.iter().copied().map(one)).item_type()?.to_string(),
            expected,
            "{name} {dtypes:?}"
        );
    }
    Ok(())
}

#[test]
fn plain_numbers_take_the_arrays_dtype() -> Result<()> {
    let (floats, bytes) = (Array::from(vec![1.5f32]), Array::from(vec![200u8]));
    assert_is(&(2.0 * &floats + 1), "1 * float32", "[4.0]");
    assert_is(&(&floats * Operand::from(2).typed(DType::Float64)), "1 * float64", "[3.0]");
    assert_is(&(&bytes + 100), "1 * uint8", "[44]");
    assert_is(&(&bytes / 400), "1 * float64", "[0.5]");
    assert!(failure(&(&bytes + -1)).starts_with("add: -1 is out of range for uint8"));
    Ok(())
}

#[test]
fn integers_floor_wrap_and_survive_zero() {
    for device in test_devices() {
        let (a, b) = (typed("[7, -7, 7, -128]", "int8", &device), typed("[2, 2, 0, -1]", "int8", &device));
        assert_is(&a.floor_divide(&b), "4 * int8", "[3,-4,0,-128]");
        assert_is(&(&a % &b), "4 * int8", "[1,1,0,0]");
        assert_is(&(-&a ^ 1), "4 * int8", "[-8,6,-8,-127]");
    }
}

#[test]
fn signed_and_unsigned_compare_exactly() {
    for device in test_devices() {
        let signed = Array::from(vec![-1, i64::MAX - 1, i64::MAX]).to_device(&device);
        let unsigned = Array::from(vec![u64::MAX, i64::MAX as u64, i64::MAX as u64]);
        assert_is(&signed.lt(&unsigned), "3 * bool", "[true,true,false]");
        assert_is(&unsigned.eq(&signed), "3 * bool", "[false,false,true]");
    }
}

#[test]
fn float64_sines_keep_their_digits() -> Result<()> {
    for device in test_devices() {
        let expected = Array::from(vec![0.479425538604203, 0.1411200080598672, 0.9403086681560692]);
        let sines = json("[0.5, 3.0, 1000.25]", &device).sin();
        assert!(sines.almost_equal(Compare::to(expected).tolerance(1e-14, 0.0)).item::<bool>()?, "on {device}");
    }
    Ok(())
}

#[test]
fn a_plain_half_is_a_square_root_and_minus_one_a_reciprocal() -> Result<()> {
    for device in test_devices() {
        let x = Array::from(vec![-0.0, f64::NEG_INFINITY, 4.0]).to_device(&device);
        let shown = |powers: Array| powers.values_astype(DType::Float64).to_vec::<f64>().map(|all| format!("{all:?}"));
        assert_eq!(shown(x.power(0.5))?, "[-0.0, NaN, 2.0]", "on {device}");
        assert_eq!(shown(x.power(json("[0.5]", &device)))?, "[0.0, inf, 2.0]", "on {device}");
        assert_eq!(shown(x.values_astype(DType::Float16).power(0.5))?, "[0.0, inf, 2.0]", "on {device}");
        assert_eq!(shown(x.power(-1))?, "[-inf, -0.0, 0.25]", "on {device}");
        for dtype in ["int8", "int16", "int32"] {
            assert_is(&typed("[4]", dtype, &device).power(0.5), "1 * float64", "[2.0]");
        }
    }
    Ok(())
}

#[test]
fn a_complex_part_that_is_in_range_survives_an_overflow() -> Result<()> {
    let z = |real, imaginary| Array::from(vec![0.0]) + Operand::complex(real, imaginary);
    let parts = |z: Array| -> Result<_> { Ok((z.real().to_vec::<f64>()?[0], z.imag().to_vec::<f64>()?[0])) };
    let (real, imaginary) = parts(z(710.2, 1.0).exp())?;
    assert!((real / 1.4742728533364579e308 - 1.0).abs() < 1e-15 && imaginary == f64::INFINITY, "{real} {imaginary}");
    assert_eq!(parts(z(1e200, 0.0).exp())?, (f64::INFINITY, 0.0));
    assert_eq!(parts(z(0.0, 1e200).power(2))?, (f64::NEG_INFINITY, 0.0));
    assert_eq!(parts(z(0.0, 1e308).arctanh())?, (0.0, std::f64::consts::FRAC_PI_2));
    assert_eq!(parts(z(0.0, 1e308).arctan())?.0, std::f64::consts::FRAC_PI_2);
    Ok(())
}

#[test]
fn complex_functions_take_numpys_branches() -> Result<()> {
    let z = Array::from(vec![1.0]) * Operand::complex(-2.0, 0.5);
    for (name, real, imaginary) in [
        ("sqrt", 0.17543205637629383, 1.425053124063947),
        ("exp", 0.11876788457694579, 0.06488319105786541),
        ("expm1", -0.8812321154230542, 0.06488319105786541),
        ("log", 0.7234594914681627, 2.896613990462929),
        ("log1p", 0.11157177565710492, 2.677945044588987),
        ("sin", -1.0253473885839877, -0.21685216292078974),
        ("cos", -0.4692579782290534, 0.473830620416407),
        ("tan", 0.8508781211449378, 1.3212865837711916),
        ("tanh", -0.979940849961738, 0.03021598732287757),
        ("arcsin", -1.2930420702371825, 1.3618009008578458),
        ("arccos", 2.863838397032079, -1.3618009008578458),
        ("arctan", -1.1265564408348223, 0.09641562020299617),
        ("arcsinh", -1.4657153519472905, 0.22101863562288385),
        ("arccosh", 1.3618009008578458, 2.863838397032079),
        ("arctanh", -0.500370000052531, 1.421546861001807),
    ] {
        let close = ufunc(name, [&z]).isclose(Compare::to(Operand::complex(real, imaginary)).tolerance(1e-13, 0.0));
        assert_eq!(close.to_vec::<bool>()?, [true], "{name}");
    }
    assert_eq!(z.power(2).imag().to_vec::<f64>()?, [-2.0]);
    assert_eq!((&z / &z).real().to_vec::<f64>()?, [1.0]);
    Ok(())
}

#[test]
fn times_meet_in_the_finer_unit_and_carry_not_a_time() {
    for device in test_devices() {
        let ticks = |times: Array| times.values_astype(DType::Int64);
        let months = typed("[0, 362, -1, -9223372036854775808]", "datetime64[M]", &device);
        let days = &months + typed("[1]", "timedelta64[D]", &device);
        assert_is(&ticks(days.clone()), "4 * int64", "[1,11018,-30,-9223372036854775808]");
        assert_is(&days.gt(&months), "4 * bool", "[true,true,true,false]");
        assert_is(&ticks((&days - &months) * 2.5), "4 * int64", "[2,2,2,-9223372036854775808]");
    }
}

#[test]
fn strings_are_equal_as_wholes() {
    for device in test_devices() {
        let names = json(r#"[["mu", "e", null], [], ["", "mv", "muon"]]"#, &device);
        assert_is(&names.eq("mu"), "3 * var * ?bool", "[[true,false,null],[],[false,false,false]]");
        let per_row = json(r#"["e", "x", ""]"#, &device);
        assert_is(&names.ne(per_row), "3 * var * ?bool", "[[true,false,null],[],[false,true,true]]");
    }
}

#[test]
fn what_is_undefined_says_so() -> Result<()> {
    let (records, flags) = (Array::from_json(r#"[{"x": 1}]"#)?, Array::from(vec![true]));
    let integers = Array::from_json("[[2], [3, -4]]")?;
    for (array, message) in [
        (records.eq(&records), "eq: is not defined for records such as {x: int64}"),
        (&flags - &flags, "subtract: is not defined for bool and bool"),
        (&integers & 1.5, "bitwise_and: is not defined for int64 and float64"),
        (&integers + "a", "add: is not defined for int64 and string"),
        (integers.power(&integers), "power: the integer at [1, 1] cannot be raised to the negative power -4"),
        (ufunc("sine", [&flags]), "ufunc: there is no ufunc \"sine\""),
        (ufunc("power", [&flags]), "power: takes 2 operands, not 1"),
    ] {
        assert!(failure(&array).starts_with(message), "{}", failure(&array));
    }
    Ok(())
}

#[test]
fn a_long_loop_neither_overflows_nor_piles_up() -> Result<()> {
    let mut x = Array::from_json("[[1, 2], [], [3]]")?;
    for _ in 0..5_000 {
        x = (&x + &x).floor_divide(2) + 1;
    }
    assert_is(&x, "3 * var * int64", "[[5001,5002],[],[5003]]");
    Ok(())
}

#[test]
fn rounding_and_nan_go_through_records_and_skip_strings() {
    for device in test_devices() {
        let x = json(r#"[{"n": 25, "s": "a", "x": -4.0}, {"n": 35, "s": "b", "x": 6.25}]"#, &device);
        let x = x.with_field("x", x.field("x").sqrt());
        let rounded = r#"[{"n":20,"s":"a","x":10.0},{"n":40,"s":"b","x":0.0}]"#;
        assert_is(&x.nan_to_num(7.0).round(-1), "2 * {n: int64, s: string, x: float64}", rounded);
        assert_is(&x.nan_to_none().round(0).field("x"), "2 * ?float64", "[null,2.0]");
    }
}

#[test]
fn whole_arrays_are_equal_however_they_are_stored() -> Result<()> {
    for device in test_devices() {
        let x = json(r#"[[1, "a"], null, [{"x": [2.5]}], []]"#, &device);
        let reversed = x.slice(gawky::s![..;-1]);
        let is_equal = |other: &Array| x.array_equal(other).item::<bool>();
        assert!(is_equal(&reversed.slice(gawky::s![..;-1]))?, "on {device}");
        assert!(!is_equal(&reversed)? && !is_equal(&x.slice(gawky::s![..3]))?, "on {device}");
        assert!(!is_equal(&json(r#"[[1, "a"], null, [{"x": [2.75]}], []]"#, &device))?, "on {device}");
    }
    let nan = Array::from(vec![f64::NAN]);
    assert!(!nan.array_equal(&nan).item::<bool>()?);
    assert!(nan.array_equal(Compare::to(&nan).equal_nan(true)).item::<bool>()?);
    Ok(())
}

#[test]
fn false_times_nan_or_infinity_is_nan_through_every_cast() -> Result<()> {
    use gawky::DType::{Bool, Float32, Float64, Int32, Int64, UInt32};
    for device in test_devices() {
        let mask = Array::from(vec![0.0f32, 0.0, 1.0]).to_device(&device).gt(0);
        let factors = Array::from(vec![f32::NAN, f32::INFINITY, 2.0]);
        for (through, float) in
            [Bool, Int32, UInt32, Int64].into_iter().flat_map(|int| [(int, Float32), (int, Float64)])
        {
            let product = mask.values_astype(through).values_astype(float) * &factors;
            assert_eq!(product.to_string(), "[NaN, NaN, 2.0]", "{through} as {float} on {device}");
        }
    }
    Ok(())
}
