//! k-means: each round is a job over cached points, whose closure captures the latest centres.

use sparkrs::prelude::*;

type Point = [f64; 2];

fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn nearest(centres: &[Point], point: Point) -> usize {
    let by_distance = |&a: &usize, &b: &usize| {
        distance(centres[a], point).total_cmp(&distance(centres[b], point))
    };
    (0..centres.len()).min_by(by_distance).unwrap_or(0)
}

#[sparkrs::main]
fn main() -> sparkrs::Result<()> {
    let spark = Session::builder().app_name("k-means").get_or_create()?;
    // Three rings of radius 1.
    let points = pipeline!(spark.range(0..3000).map(|n| {
        let [x, y] = [[1.0, 2.0], [8.0, 8.0], [1.0, 9.0]][n as usize % 3];
        let angle = (n / 3) as f64 * std::f64::consts::TAU / 1000.0;
        [x + angle.cos(), y + angle.sin()]
    }))
    .cache();

    let mut centres = vec![[0.0, 0.0], [5.0, 4.0], [4.0, 5.0]];
    for round in 1..=20 {
        let means = pipeline!(
            points
                .group_by(|p| nearest(&centres, *p))
                .agg(|cluster, p| (cluster, [avg(p[0]), avg(p[1])]))
                .collect()
        )?;
        let mut moved = 0.0;
        for (cluster, mean) in means {
            moved += distance(std::mem::replace(&mut centres[cluster], mean), mean);
        }
        if moved < 1e-9 {
            println!("Settled in round {round}");
            break;
        }
    }
    centres.iter().for_each(|[x, y]| println!("({x:.2}, {y:.2})"));
    Ok(())
}
