//! Calls out of order on a `TypedPlan` do not compile.

#[test]
fn calls_out_of_order_do_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/it/typed/*.rs");
}
