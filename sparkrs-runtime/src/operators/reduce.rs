//! Actions that fold each partition in its task, and the partitions in order on the driver.

use super::PartitionRows;
use super::map_partitions::Open;
use crate::closure::{Bound, CaptureList, Closure, InPipeline};
use crate::column::Column;
use crate::dataset::Dataset;
use crate::encoder::{Encoder, decode, encode};
use crate::error::Result;
use crate::ship::conjure;
use crate::stage::{Blame, Site, catching};

impl<T: Encoder> Dataset<T> {
    /// All rows combined into one, in order, or `None` if there are none. `combine` should be associative.
    ///
    /// ```
    /// # use sparkrs::prelude::*;
    /// # let spark = Session::builder().get_or_create()?;
    /// assert_eq!(pipeline!(spark.range(1..5).reduce(|a, b| a * b))?, Some(24));
    /// # Ok::<(), sparkrs::Error>(())
    /// ```
    pub fn reduce(&self, combine: impl Fn(T, T) -> T + InPipeline) -> Result<Option<T>> {
        combine.rewritten()
    }

    /// Folds each partition's rows into a copy of `zero`, and merges the results, in order, into another.
    ///
    /// ```
    /// # use sparkrs::prelude::*;
    /// # let spark = Session::builder().get_or_create()?;
    /// let words = spark.create_dataset(["to", "be", "or", "not"]);
    /// assert_eq!(pipeline!(words.fold(0, |letters, word| letters + word.len(), |a, b| a + b))?, 9);
    /// # Ok::<(), sparkrs::Error>(())
    /// ```
    #[doc(alias = "aggregate")]
    pub fn fold<A: Encoder>(
        &self,
        _zero: A,
        fold: impl Fn(A, T) -> A + InPipeline,
        _merge: impl Fn(A, A) -> A,
    ) -> Result<A> {
        fold.rewritten()
    }

    #[doc(hidden)]
    pub fn __reduce<C: CaptureList, F>(
        &self,
        site: Site,
        combine: Closure<C, F>,
    ) -> Result<Option<T>>
    where
        F: Fn(&C, T, T) -> T + Copy + 'static,
    {
        let open = Open(|partition| {
            partition.stream(|captures, _, rows: PartitionRows<'_, T>| {
                // SAFETY: `combine` held a value of `F`.
                Box::new(rows.reduce(|a, b| unsafe { conjure::<F>() }(captures, a, b)).into_iter())
            })
        });
        let (code, (bound, refusal)) = (combine.code(), combine.into_bound());
        let partial =
            self.rows.map_partitions((bound.clone(), refusal), open, Column::default(), T::field());
        let mut partial = partial.collect_as::<T>(site)?.into_iter();
        partial.next().map(|first| merged(first, partial, &bound, code)).transpose()
    }

    #[doc(hidden)]
    pub fn __fold<A: Encoder, C: CaptureList, F, D: CaptureList, G>(
        &self,
        site: Site,
        zero: A,
        fold: Closure<C, F>,
        merge: Closure<D, G>,
    ) -> Result<A>
    where
        F: Fn(&C, A, T) -> A + Copy + 'static,
        G: Fn(&D, A, A) -> A + Copy,
    {
        let open = Open(|partition| {
            partition.stream(|captures, partition, rows: PartitionRows<'_, T>| {
                // SAFETY: `fold` held a value of `F`.
                let code = unsafe { conjure::<F>() };
                let fold = |zero| rows.fold(zero, |state, row| code(captures, state, row));
                Box::new(decode::<A>(partition.seed).next().map(fold).into_iter())
            })
        });
        let (code, (merge, refusal)) = (merge.code(), merge.into_bound());
        let (fold, fold_refusal) = fold.into_bound();
        let seed = catching(|| Ok(encode([&zero])))?;
        let partial =
            self.rows.map_partitions((fold, fold_refusal.or(refusal)), open, seed, A::field());
        merged(zero, partial.collect_as::<A>(site)?.into_iter(), &merge, code)
    }
}

fn merged<A, C: CaptureList>(
    first: A,
    later: impl Iterator<Item = A>,
    bound: &Bound,
    merge: impl Fn(&C, A, A) -> A,
) -> Result<A> {
    let captures = C::bind(&bound.captures);
    catching(|| Ok(Blame::call(&bound.site, || later.fold(first, |a, b| merge(&captures, a, b)))))
}
