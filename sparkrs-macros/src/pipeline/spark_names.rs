//! Spark's camel-case names, and what to write for each.

use heck::ToSnakeCase;
use syn::Ident;

/// Operators whose counterpart is not just their name in snake case.
const COUNTERPARTS: &[(&str, &str)] = &[
    ("collectAsList", "collect()"),
    ("countByKey", "group_by(|pair| pair.0).count()"),
    ("dropDuplicates", "distinct_by(|row| key)"),
    ("forEach", "foreach(|row| …)"),
    ("fullOuterJoin", "full_join(&other, |l| key, |r| key)"),
    ("getNumPartitions", "num_partitions()"),
    ("getStorageLevel", "storage_level()"),
    ("leftOuterJoin", "left_join(&other, |l| key, |r| key)"),
    ("orderBy", "sort_by(|row| key)"),
    ("rightOuterJoin", "right_join(&other, |l| key, |r| key)"),
    ("selectExpr", "select(\"amount * 2 AS doubled\")"),
    ("sortByKey", "sort_by(|pair| pair.0)"),
    ("toDF", "to_rows()"),
    ("toLocalIterator", "iter()"),
    ("unionAll", "union(&other)"),
    ("unionByName", "union(&other.as_typed()?)"),
    ("withColumn", "map(|o| row! { name: value, #[flatten] o })"),
    ("withColumnRenamed", "select(\"old AS new\", …)"),
];

/// Spark's names that are ours in snake case, beside the operators that `pipeline!` rewrites.
const IN_SNAKE_CASE: &str = "countByValue groupByKey isEmpty localCheckpoint printSchema saveAsTextFile \
    showString storageLevel toDebugString zipWithIndex createDataset createDataFrame";

/// Refuses `method` if it is one of Spark's spellings.
pub(super) fn check(method: &Ident) -> syn::Result<()> {
    let name = method.to_string();
    let snake = name.to_snake_case();
    let ours = match COUNTERPARTS.iter().find(|(spark, _)| *spark == name) {
        Some((_, ours)) => format!(".{ours}"),
        None if name.contains(char::is_uppercase)
            && (super::table::find(&snake).is_some()
                || IN_SNAKE_CASE.split(' ').any(|known| known == name)) =>
        {
            snake
        }
        None => return Ok(()),
    };
    Err(syn::Error::new(
        method.span(),
        format!("`{name}` is Spark's name; in sparkrs, write `{ours}`"),
    ))
}
