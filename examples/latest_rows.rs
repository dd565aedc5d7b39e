//! Keeping each key's latest row, as when a log of changes becomes a table.

use sparkrs::prelude::*;

#[derive(Debug, Clone, Encoder)]
struct Change {
    product: String,
    on: Date,
    price: Decimal<8, 2>,
}

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().get_or_create()?;
    let change = |product: &str, on, price: Dec| Change {
        product: product.into(),
        on,
        price: price.round(),
    };
    let changes = spark.create_dataset([
        change("tea", date!("2026-01-10"), dec!(3.20)),
        change("jam", date!("2026-02-01"), dec!(4.00)),
        change("tea", date!("2026-03-05"), dec!(3.50)),
        change("tea", date!("2026-02-14"), dec!(2.90)),
    ]);

    // One row is kept for each key while the changes stream by, so nothing is sorted but the result.
    pipeline!(
        changes.group_by(|c| c.product).agg(|_, c| max_by(c, c.on)).sort_by(|c| c.product).show()
    )
}
