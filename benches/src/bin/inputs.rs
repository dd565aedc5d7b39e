//! Jobs on inputs that other programs wrote, or that have other shapes than the suite's.

use sparkrs::Result;
use sparkrs::prelude::*;
use sparkrs_benches::{Answer, Context, Order, Workload};

#[derive(Clone, Encoder)]
struct SparseOrder {
    order_id: i64,
    customer_id: Option<i64>,
    product: Option<String>,
    region: Option<String>,
    country: Option<String>,
    quantity: Option<i32>,
    amount: Option<f64>,
    status: Option<String>,
    ordered_at: Option<Timestamp>,
    note: Option<String>,
}

#[derive(Clone, Encoder)]
struct Review {
    page: String,
    author: String,
    text: String,
}

#[derive(Clone, Encoder)]
struct Basket {
    address: Address,
    tags: Vec<String>,
    items: Vec<Item>,
}

#[derive(Clone, Encoder)]
struct Address {
    region: String,
    country: String,
}

#[derive(Clone, Encoder)]
struct Item {
    product: String,
    quantity: i32,
    price: f64,
}

/// Reads every column.
fn overview(orders: Result<Dataset<Order>>) -> Result<Answer> {
    let february = timestamp!("2025-02-01 00:00:00");
    Answer::collect(&pipeline!(
        orders?
            .filter(|o| o.status != "refunded")
            .group_by(|o| (o.region, o.country))
            .agg(|(region, country), o| row! {
                region,
                country,
                latest: max(o.order_id),
                oldest: min(o.customer_id),
                product: max(o.product),
                quantity: sum(o.quantity),
                amount: sum(o.amount),
                early: count_if(o.ordered_at < february),
                notes: count(o.note),
            })
            .sort_by(|r| (r.region, r.country))
    ))
}

fn sparse_overview(context: &Context) -> Result<Answer> {
    let february = timestamp!("2025-02-01 00:00:00");
    Answer::collect(&pipeline!(
        context
            .parquet::<SparseOrder>("orders-nulls.parquet")?
            .filter("status <> 'refunded'")
            .group_by("region", "country")
            .agg(
                "max(order_id)",
                "min(customer_id)",
                "max(product)",
                "sum(quantity)",
                "sum(amount)",
                "count_if(ordered_at < :february) AS early",
                "count(note)"
            )
            .sort_by("region", "country")
    ))
}

fn mentions(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        context
            .parquet::<Review>("reviews.parquet")?
            .filter(|r| r.text.contains("ßжé"))
            .group_by(|r| r.author)
            .count()
            .sort_by(|(author, reviews)| (desc(reviews), author))
            .limit(5)
    ))
}

fn pages(context: &Context) -> Result<Answer> {
    Answer::collect(&pipeline!(
        context
            .parquet::<Review>("reviews.parquet")?
            .group_by(|r| r.page)
            .count()
            .sort_by(|(page, reviews)| (desc(reviews), page))
            .limit(5)
    ))
}

fn tags(baskets: Result<Dataset<Basket>>) -> Result<Answer> {
    Answer::collect(&pipeline!(
        baskets?
            .filter(|b| b.address.region != "Oceania")
            .flat_map(|b| &b.tags)
            .group_by(|tag| tag)
            .count()
            .sort_by(|(tag, uses)| (desc(uses), tag))
            .limit(5)
    ))
}

fn items(baskets: Result<Dataset<Basket>>) -> Result<Answer> {
    Answer::collect(&pipeline!(
        baskets?
            .flat_map(|b| &b.items)
            .group_by(|item| item.product)
            .agg(|product, item| (product, sum(item.quantity), max(item.price)))
            .sort_by(|(product, quantity, _)| (desc(quantity), product))
            .limit(5)
    ))
}

fn lines(baskets: Result<Dataset<Basket>>) -> Result<Answer> {
    Answer::collect(&pipeline!(
        baskets?
            .flat_map(|b| b.items.iter().map(|item| (&b.address.country, item.price)))
            .group_by(|(country, _)| country)
            .agg(|country, (_, price)| (country, count(), max(price)))
            .sort_by(|(country, ..)| country)
    ))
}

fn sizes(baskets: Result<Dataset<Basket>>) -> Result<Answer> {
    Answer::collect(&pipeline!(
        baskets?
            .group_by(|b| b.tags.len())
            .agg(|tags, b| (tags, count(), sum(b.items.len())))
            .sort_by(|(tags, ..)| tags)
    ))
}

fn firsts(baskets: Result<Dataset<Basket>>) -> Result<Answer> {
    Answer::collect(&pipeline!(
        baskets?
            .filter_map(|b| b.tags.first().cloned())
            .group_by(|tag| tag)
            .count()
            .sort_by(|(tag, uses)| (desc(uses), tag))
            .limit(5)
    ))
}

fn csv(context: &Context, name: &str) -> Result<Dataset<Order>> {
    context.spark.read().csv(context.data.join(name))
}

const WORKLOADS: [(&str, Workload); 26] = [
    ("overview", |c| overview(c.parquet("orders.parquet"))),
    ("overview-tenth", |c| overview(c.parquet("orders.parquet"))),
    ("overview-tenfold", |c| overview(c.parquet("orders.parquet"))),
    ("overview-spark", |c| overview(c.parquet("orders-spark"))),
    ("overview-pyarrow", |c| overview(c.parquet("orders-pyarrow.parquet"))),
    ("overview-polars", |c| overview(c.parquet("orders-polars.parquet"))),
    ("overview-zstd", |c| overview(c.parquet("orders-zstd.parquet"))),
    ("overview-v2", |c| overview(c.parquet("orders-v2.parquet"))),
    ("overview-no-dictionary", |c| overview(c.parquet("orders-no-dictionary.parquet"))),
    ("overview-one-group", |c| overview(c.parquet("orders-one-group.parquet"))),
    ("overview-giant-pages", |c| overview(c.parquet("orders-giant-pages.parquet"))),
    ("overview-nulls", sparse_overview),
    ("overview-quoted-csv", |c| overview(csv(c, "orders-quoted.csv"))),
    ("overview-gzip-csv", |c| overview(csv(c, "orders.csv.gz"))),
    ("overview-zstd-csv", |c| overview(csv(c, "orders.csv.zst"))),
    ("overview-latin-1-csv", |c| {
        overview(c.spark.read().encoding("latin1").csv(c.data.join("orders-latin-1.csv")))
    }),
    ("overview-json-array", |c| overview(c.spark.read().json(c.data.join("orders.json")))),
    ("long-text-search", mentions),
    ("long-text-keys", pages),
    ("nested-tags", |c| tags(c.parquet("baskets.parquet"))),
    ("nested-items", |c| items(c.parquet("baskets.parquet"))),
    ("nested-lines", |c| lines(c.parquet("baskets.parquet"))),
    ("nested-sizes", |c| sizes(c.parquet("baskets.parquet"))),
    ("nested-firsts", |c| firsts(c.parquet("baskets.parquet"))),
    ("nested-tags-json", |c| tags(c.spark.read().json(c.data.join("baskets.jsonl")))),
    ("nested-items-json", |c| items(c.spark.read().json(c.data.join("baskets.jsonl")))),
];

#[sparkrs::main]
fn main() -> Result<()> {
    sparkrs_benches::run(WORKLOADS)
}
