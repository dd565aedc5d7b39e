use ui_tests::*;

struct Job {
    spark: Session,
    limit: f64,
}

impl Job {
    fn limit(&self) -> f64 {
        self.limit
    }

    #[cfg(not(test))]
    fn large(&self) -> Dataset<Order> {
        pipeline!(orders().filter(|o| o.amount > self.limit()))
    }

    #[cfg(test)]
    fn large(&self) -> Dataset<f64> {
        let (amounts, limit) = (self.spark.create_dataset([10.0, 20.0]), self.limit());
        pipeline!(amounts.filter(|amount| *amount > self.limit && *amount > limit))
    }
}

#[cfg(not(test))]
fn main() {}

#[test]
fn fixed() {
    assert_eq!(rows(Job { spark: spark(), limit: 15.0 }.large()), [20.0]);
}
