//! Rows whose nested schema is given at run time.

use sparkrs::prelude::*;

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().get_or_create()?;
    let text = |name| Field::new(name, DataType::String).nullable();
    let name = DataType::structure(["firstname", "middlename", "lastname"].map(text));
    let schema = Schema::new([
        Field::new("name", name).nullable(),
        text("id"),
        text("gender"),
        Field::new("salary", DataType::Integer).nullable(),
    ]);
    let rows = [
        Row::from((("James ", "", "Smith"), "36636", "M", 3000)),
        Row::from((("Michael ", "Rose", ""), "40288", "M", 4000)),
        Row::from((("Robert ", "", "Williams"), "42114", "M", 4000)),
        Row::from((("Maria ", "Anne", "Jones"), "39192", "F", 4000)),
        Row::from((("Jen", "Mary", "Brown"), "", "F", -1)),
    ];
    let employees = spark.create_data_frame(rows, schema)?;
    employees.print_schema();
    employees.show_with(20, false)?;

    for row in employees.collect()? {
        let (salary, name) = (row.get::<i32>(3)?, row.get::<Row>(0)?);
        println!("{row} earns {salary}; first name {:?}", name.get::<String>("firstname")?);
    }
    for row in pipeline!(employees.select("name").collect())? {
        println!("{row}");
    }
    Ok(())
}
