use ui_tests::*;

#[cfg(not(test))]
fn main() -> Result<()> {
    let sum = std::rc::Rc::new(std::cell::RefCell::new(0.0_f64));
    pipeline!(orders().foreach(|o| *sum.borrow_mut() += o.amount))?;
    Ok(())
}

#[test]
fn fixed() -> Result<()> {
    let sum = spark().double_accumulator("sum");
    pipeline!(orders().foreach(|o| sum.add(o.amount)))?;
    assert_eq!(sum.value(), 30.0);
    Ok(())
}
